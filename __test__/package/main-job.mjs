// The package's main job, through whatever `@swarm/native` resolves to here. It needs only git
// and Node, so the release workflow runs it on every platform.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { checkpoint, chunk, evaluate, search, symbols, testRunner } from '@swarm/native';

const source = '/** Adds the sales tax. */\nexport function withTax(price) {\n  return price * 2;\n}\n';
const files = {
  'package.json': '{ "type": "module", "scripts": { "test": "node --test" } }',
  'tax.js': source,
  'tax.test.js': `
    import assert from 'node:assert';
    import { test } from 'node:test';
    import { withTax } from './tax.js';
    test('adds the tax', () => assert.equal(withTax(2), 4));
  `,
};

const cwd = mkdtempSync(join(tmpdir(), 'main-job-'));
try {
  for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
  execFileSync('git', ['init', '-q'], { cwd });

  assert.equal((await symbols({ file: 'tax.js' }, { cwd })).symbols[0].signature, 'function withTax(price)');
  assert.equal((await chunk({ file: 'tax.js' }, { cwd })).chunks[0].content, source);
  assert.equal((await search({ query: 'sales tax' }, { cwd })).results[0].file_path, 'tax.js');

  assert.equal((await checkpoint({ action: 'save', label: 'pre-tax' }, { cwd })).success, true);
  writeFileSync(join(cwd, 'tax.js'), source.replace('* 2', '* 3'));
  const broken = await testRunner({ scope: 'convention', files: ['tax.js'] }, { cwd });
  assert.deepEqual([broken.success, broken.failures[0].name], [false, 'adds the tax']);
  assert.deepEqual((await checkpoint({ action: 'restore', label: 'pre-tax' }, { cwd })).restored, ['tax.js']);
  assert.equal(readFileSync(join(cwd, 'tax.js'), 'utf8'), source);
  assert.equal((await testRunner({}, { cwd })).outcome, 'pass');

  const queries = [{ query: 'tax', expected_units: ['tax.js'], retrieved: ['price.js', 'tax.js'] }];
  assert.equal((await evaluate({ queries }, { cwd })).aggregates.mean_mrr, 0.5);
  console.log('main job done');
} finally {
  rmSync(cwd, { recursive: true, force: true });
}
