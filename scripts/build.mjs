// Builds the addon and puts it beside the package, where js/addon.cjs looks first.
// Arguments go to `napi build`, as in `npm run build -- --target aarch64-apple-darwin`.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const napi = join(root, 'node_modules/@napi-rs/cli/dist/cli.js');

// `napi build` writes an index.d.ts of its own, so it must not write into the root.
const output = join(root, 'target', 'napi');
mkdirSync(output, { recursive: true });
const flags = ['--platform', '--release', '--no-js', '--output-dir', output, ...process.argv.slice(2)];
// npm reads what `prepare` prints on stdout as part of `npm pack --json`.
execFileSync(process.execPath, [napi, 'build', ...flags, '--', '--locked'], { cwd: root, stdio: ['ignore', 2, 2] });

// A rename leaves alone the binary that a running process has mapped.
for (const name of readdirSync(output).filter((file) => file.endsWith('.node'))) {
  renameSync(join(output, name), join(root, name));
}
