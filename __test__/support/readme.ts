// Runs the README's examples whose lines end in a comment with the result.
import { expect } from 'bun:test';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { mustRun, root } from './index.ts';

export const readme = readFileSync(join(root, 'README.md'), 'utf8');

/** Runs the example that calls `name`. `from` is where the package is imported from. */
export function checkExample(name: string, cwd: string, { from = '@swarm/native', env = process.env } = {}) {
  const examples = [...readme.matchAll(/```js\n([^]*?)```/g)].map(([, code]) => code);
  const example = examples.find((code) => code.includes(`swarm.${name}(`))!.replace(/^import .*/, '');
  const printing = example.replaceAll(/^(.*); \/\/ (.*)$/gm, 'console.log(JSON.stringify([$1, $2]));');
  const script = `import * as swarm from ${JSON.stringify(from)};\n${printing}`;
  const lines = mustRun(cwd, ['node', '--input-type=module', '-e', script], { env }).trim().split('\n');
  for (const [result, promised] of lines.map((line) => JSON.parse(line))) expect(result).toMatchObject(promised);
  expect(lines).toHaveLength(example.split('; // ').length - 1);
}
