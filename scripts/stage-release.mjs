// Readies a checkout for publishing: puts each binary in its platform package, and lists those
// packages as optional dependencies, which `npm ci` would refuse before they are published.
// Usage: node scripts/stage-release.mjs FOLDER_OF_BINARIES TAG
import { copyFileSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const [binaries, tag] = process.argv.slice(2);

/**
 * @param {string} folder
 * @param {(manifest: Record<string, any>) => void} change
 */
function editManifest(folder, change) {
  const file = join(folder, 'package.json');
  const manifest = JSON.parse(readFileSync(file, 'utf8'));
  change(manifest);
  writeFileSync(file, `${JSON.stringify(manifest, null, 2)}\n`);
}

editManifest('.', (main) => {
  if (tag !== `v${main.version}`) throw new Error(`the tag is ${tag}, but package.json has version ${main.version}`);
  main.files = main.files.filter((/** @type {string} */ pattern) => !pattern.endsWith('.node'));
  main.optionalDependencies ??= {};
  for (const folder of readdirSync('npm').map((platform) => join('npm', platform))) {
    editManifest(folder, (platform) => {
      platform.version = main.version;
      main.optionalDependencies[platform.name] = main.version;
      copyFileSync(join(binaries, platform.main), join(folder, platform.main));
      copyFileSync('LICENSE', join(folder, 'LICENSE'));
    });
  }
});
