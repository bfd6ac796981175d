// Whatever released.txt lists must still be there, and must not ask more of its callers. Additions pass.
// To record the surface as it is now, as for a release, run this and read the diff for removed lines:
//   RECORD_SURFACE=1 npx bun test ./__test__/surface
import { expect, test } from 'bun:test';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { commands, declarations, entryPoints, mcpTools, REQUIRED } from './lines.ts';

const FILE = join(import.meta.dir, 'released.txt');

function breaks(released: string[], present: string[]) {
  const [before, now] = [new Set(released), new Set(present)];
  const removed = released.filter((line) => !now.has(line) && !line.endsWith(REQUIRED));
  // A new tool or type may require what it likes.
  const ownerOf = (line: string) => line.slice(0, -REQUIRED.length).replace(/(\[\])*[. ][^. ]+$/, '');
  const demanded = present.filter((line) => line.endsWith(REQUIRED) && !before.has(line) && before.has(ownerOf(line)));
  return [...removed.map((line) => `gone: ${line}`), ...demanded.map((line) => `new: ${line}`)];
}

test('nothing that was released is gone, or has become required', async () => {
  const lines = [
    ...(await entryPoints()),
    ...(await declarations('index.d.ts')),
    ...(await declarations('types/opencode.d.ts')),
    ...commands(),
    ...(await mcpTools('mcp')),
    ...(await mcpTools('console')),
  ];
  const present = [...new Set(lines)].toSorted();
  if (process.env.RECORD_SURFACE) writeFileSync(FILE, `${present.join('\n')}\n`);
  expect(breaks(readFileSync(FILE, 'utf8').trim().split(/\r?\n/), present)).toEqual([]);
});

const TOOL = ['mcp a', 'mcp a.x'];

test.each([
  ['a removed argument', TOOL, ['mcp a'], ['gone: mcp a.x']],
  ['an argument that becomes required', TOOL, [...TOOL, 'mcp a.x is required'], ['new: mcp a.x is required']],
  ['a new required argument', TOOL, [...TOOL, 'mcp a.y', 'mcp a.y is required'], ['new: mcp a.y is required']],
  ['a new optional argument', TOOL, [...TOOL, 'mcp a.y'], []],
  ['a new tool', TOOL, [...TOOL, 'mcp b', 'mcp b.x', 'mcp b.x is required'], []],
  ['an argument that becomes optional', [...TOOL, 'mcp a.x is required'], TOOL, []],
])('the comparison judges %s', (_, released, present, expected) => {
  expect(breaks(released, present)).toEqual(expected);
});
