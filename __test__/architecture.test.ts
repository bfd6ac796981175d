// Imports go one way: ways in, then tools, then foundations.
import { expect, test } from 'bun:test';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './support/index.ts';

const FOUNDATIONS = ['call', 'process', 'workspace', 'syntax', 'imports'];
const TOOLS = {
  symbols: [],
  chunk: [],
  test_runner: [],
  checkpoint: [],
  index: ['chunk'],
  eval: ['index'],
  dev_loop: ['test_runner', 'checkpoint'],
  console: [],
};
const BELOW_WAYS_IN = ['tools', ...Object.keys(TOOLS), ...FOUNDATIONS];
const MAY_IMPORT = {
  node: ['cli', ...BELOW_WAYS_IN],
  cli: ['mcp', ...BELOW_WAYS_IN],
  mcp: ['tools', ...FOUNDATIONS],
  tools: [...Object.keys(TOOLS), ...FOUNDATIONS],
  ...Object.fromEntries(Object.entries(TOOLS).map(([tool, others]) => [tool, [...others, ...FOUNDATIONS]])),
  ...Object.fromEntries(FOUNDATIONS.map((name, position) => [name, FOUNDATIONS.slice(0, position)])),
};

const sources = [...new Bun.Glob('**/*.rs').scanSync(join(root, 'src'))]
  .filter((path) => path !== 'lib.rs')
  .map((path) => ({
    path,
    module: path.split(/[/.]/)[0],
    code: readFileSync(join(root, 'src', path), 'utf8').replaceAll(/^\s*\/\/.*/gm, ''),
  }));

/** The top-level modules that `code` names, as `crate::a::b` or `crate::{a, b::{c, d}}`. */
function importsOf(code: string) {
  return [...code.matchAll(/\bcrate::(?:(\w+)|\{([^;]*)\};)/g)].flatMap(([, one, list]) =>
    one
      ? [one]
      : list
          .replaceAll(/\{[^}]*\}/g, '')
          .split(',')
          .flatMap((item) => item.match(/\w+/) ?? []),
  );
}

test('imports are read in each spelling', () => {
  expect(importsOf('use crate::a::B;\nuse crate::{b, c::{D, E}};\nlet x = crate::d::e();')).toEqual([
    'a',
    'b',
    'c',
    'd',
  ]);
});

test('each module imports only what lies below it', () => {
  const breaches = sources.flatMap(({ path, module, code }) =>
    importsOf(code)
      .filter((imported) => imported !== module && !MAY_IMPORT[module]?.includes(imported))
      .map((imported) => `${path} imports ${imported}`),
  );
  expect(breaches).toEqual([]);
});

test.each([...new Set(Object.values(TOOLS).flat())])('other tools can use only the public face of %s', (tool) => {
  expect(sources.find(({ path }) => path === `${tool}/mod.rs`).code).not.toMatch(/^pub(\(crate\))? mod /m);
});

test.each([
  ['knows Node-API', 'node', /\bnapi(_derive)?::/],
  ['starts programs', 'process', /\bstd::process::(\{[^}]*)?Command\b/],
])('only one module %s', (_, owner, pattern) => {
  expect([...new Set(sources.filter(({ code }) => pattern.test(code)).map(({ module }) => module))]).toEqual([owner]);
});
