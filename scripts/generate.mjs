// Writes index.d.ts and docs/reference.md from the tool definitions in the addon, and the README's chart.
// With --check it writes nothing, and fails if a file is stale.
import { readFileSync, writeFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { addon } from '../js/addon.cjs';
import { chart } from './generate/chart.mjs';
import { declarations } from './generate/declarations.mjs';
import { reference } from './generate/reference.mjs';

/** @type {import('./generate/declarations.mjs').Described} */
const described = JSON.parse(addon.describeTypes());
const root = new URL('..', import.meta.url);
const style = await resolveConfig(new URL('index.d.ts', root));

const files = {
  'index.d.ts': await format(await declarations(described), { ...style, parser: 'typescript' }),
  'docs/reference.md': reference(described),
  'docs/speed.svg': chart(readFileSync(new URL('README.md', root), 'utf8')),
};

for (const [name, text] of Object.entries(files)) {
  const file = new URL(name, root);
  if (!process.argv.includes('--check')) {
    writeFileSync(file, text);
  } else if (readFileSync(file, 'utf8').replaceAll('\r\n', '\n') !== text) {
    console.error(`${name} is stale: run npm run generate`);
    process.exitCode = 1;
  }
}
