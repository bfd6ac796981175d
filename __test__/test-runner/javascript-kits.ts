import type { Kit } from './hazards.ts';
import { manifest, type RELEASES } from './support.ts';

const SUMMARY = String.raw`(pass) invented\n 40 pass\n 0 fail\nTests: 40 passed, 40 total\n40 passing\nok 40 - invented\n# pass 40`;

const SCRIPTS = { bun: 'bun test', vitest: 'vitest run', jest: 'jest', mocha: 'mocha', 'node:test': 'node --test' };

const HEADERS = {
  bun: `import { it, describe, beforeAll as before, afterAll as after } from 'bun:test';`,
  vitest: `import { it, describe, beforeAll as before, afterAll as after } from 'vitest';`,
  jest: 'const [before, after] = [beforeAll, afterAll];',
  mocha: '',
  'node:test': `const { it, describe, before, after } = require('node:test');`,
};

export function javascriptKit(framework: keyof typeof SCRIPTS, release?: keyof typeof RELEASES): Kit {
  const isModule = framework === 'bun' || framework === 'vitest';
  const isVitest5 = framework === 'vitest' && release === 'forNode24';
  const file = (...lines: string[]) => [HEADERS[framework], ...lines].join('\n');
  const load = (name: string, from: string) =>
    isModule ? `import { ${name} } from '${from}';` : `const { ${name} } = require('${from}');`;
  const sign = 'function sign(n) {\n  if (n < 0) {\n    return -1;\n  }\n  return 1;\n}\n';
  const adds = `it('adds', () => {});`;
  const counts = `it('counts <pears> & plums', () => { throw new Error('boom'); });`;
  const hook = (name: string) =>
    file(`describe('store', () => { ${name}(() => { throw new Error('boom'); }); ${adds} });`);
  const forever = { mocha: '.timeout(0)', 'node:test': '' }[framework as string];
  const hangs = `it('hangs', () => new Promise((done) => setTimeout(done, 900000))`;

  return {
    framework,
    release,
    programs: ['node'],
    base: {
      'package.json': manifest(SCRIPTS[framework], isModule ? { type: 'module' } : {}),
      'src/sign.js': isModule ? `export ${sign}` : `${sign}exports.sign = sign;\n`,
    },
    source: 'src/sign.js',
    good: ['test/good.test.js', file(load('sign', '../src/sign.js'), `it('signs', () => { sign(1); });`)],
    path: 'test/subject.test.js',
    mixed: file(adds, `describe('fruit', () => {`, counts, '});', `it.skip('later', () => {});`),
    line: 4,
    broken: {
      'cannot load': file(load('nothing', './boom.js'), `it('adds', () => { nothing(); });`),
      'before-hook': hook('before'),
      'after-hook': hook('after'),
      'exit 0': file(adds, `it('leaves', () => { process.exit(0); });`, counts),
      'stray rejection': file(
        `it('strays', () => { Promise.reject(new Error('boom')); });`,
        `it('waits', () => new Promise((done) => setTimeout(done, 50)));`,
      ),
      // Node runs every test unless it is given `--test-only`.
      ...(framework !== 'node:test' && { focus: file(`it.only('adds', () => {});`, counts) }),
    },
    fakeSummary: file(`it('prints', () => { console.log('${SUMMARY}'); console.error('${SUMMARY}'); });`, counts),
    hang: file(adds, forever === undefined ? `${hangs}, 999999);` : `${hangs})${forever};`),
    namesHungTest: framework !== 'bun' && !(framework === 'jest' && release === 'oldest'),
    leak: file(
      load('spawn', 'node:child_process'),
      load('writeFileSync', 'node:fs'),
      `it('leaks', () => {`,
      // vitest 5 itself waits for whoever holds a worker's output.
      `  const child = spawn('sleep', ['900'], { stdio: '${isVitest5 ? 'ignore' : 'inherit'}' });`,
      `  writeFileSync('child.pid', String(child.pid));`,
      // Node itself waits for a file that holds a live handle, and nothing tells that from work to come.
      framework === 'node:test' ? '  child.unref();' : '',
      '});',
    ),
  };
}
