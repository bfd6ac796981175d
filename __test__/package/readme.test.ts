import { expect, test } from 'bun:test';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { mustRun, repository, root } from '../support/index.ts';
import { checkExample, readme } from '../support/readme.ts';
import { installedProject } from '../support/tarball.ts';

function taxProject(files = {}) {
  const cwd = repository({
    ...files,
    '.gitignore': 'node_modules\n',
    'package.json': '{ "type": "module", "scripts": { "test": "node --test" } }',
    'src/tax.js': 'export function withTax(price, rate = 0.2) {\n  return price * (1 + rate);\n}\n',
    'test/tax.test.js': [
      "import assert from 'node:assert';",
      "import { test } from 'node:test';",
      "import { withTax } from '../src/tax.js';",
      '',
      "test('adds the tax', () => assert.equal(withTax(10), 12));",
    ].join('\n'),
  });
  symlinkSync(join(installedProject(), 'node_modules'), join(cwd, 'node_modules'));
  return cwd;
}

test("the README's first example prints what the README says", () => {
  const [, example, output] = readme.match(/```js\n([^]*?)```\s*```text\n([^]*?)```/);
  expect(mustRun(taxProject({ 'example.js': example }), ['node', 'example.js'])).toBe(output);
});

test("each function gives what the README's comment says", () => checkExample('batchSymbols', taxProject()));

test('every link between the pages leads to a file', () => {
  const pages = ['README.md', 'CONTRIBUTING.md', ...new Bun.Glob('docs/*.md').scanSync(root)];
  const links = pages.flatMap((page) =>
    [...readFileSync(join(root, page), 'utf8').matchAll(/\]\((?!https?:)([\w./-]+)(?:#[\w-]*)?\)/g)].map(([, link]) =>
      join(dirname(page), link),
    ),
  );
  expect(links.length).toBeGreaterThan(10);
  expect(links.filter((link) => !existsSync(join(root, link)))).toEqual([]);
});
