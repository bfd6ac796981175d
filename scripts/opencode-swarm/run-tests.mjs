// Runs the opencode-swarm plugin's own tests against our tools, in a scratch copy of its checkout
// in which only each tool's `execute` is replaced. It fails unless the tests that fail are exactly
// those in differences.json, whose reasons docs/migrating.md gives.
// Usage: npm run test:plugin -- CHECKOUT [PART_OF_A_FILE_NAME]
import { spawnSync } from 'node:child_process';
import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { npmPackages, root } from '../cache.mjs';
import { scratchCopy } from './scratch-copy.mjs';

/** The files with tests that reach a tool through `execute` and mock nothing that it uses. */
const TEST_FILES = [
  'tests/unit/tools/checkpoint.test.ts',
  'tests/unit/tools/checkpoint.adversarial.test.ts',
  'tests/unit/tools/checkpoint-retention.test.ts',
  'tests/unit/commands/checkpoint.test.ts',
  'tests/adversarial/checkpoint-adversarial.test.ts',
  'tests/unit/tools/test-runner.test.ts',
  'tests/unit/tools/test-runner-bail.test.ts',
  'tests/unit/tools/test-runner-adversarial.test.ts',
  'tests/unit/tools/test-runner-scope-cap.test.ts',
  'tests/unit/tools/symbols.test.ts',
  'tests/unit/tools/symbols.security.test.ts',
  'tests/unit/tools/symbols-workspace.test.ts',
  'src/tools/batch-symbols.test.ts',
];

const TOOLS = {
  checkpoint: 'checkpoint',
  test_runner: 'test-runner',
  symbols: 'symbols',
  batch_symbols: 'batch-symbols',
};

/** Writes a line per test that ran: the tool that it reached, or a dash. */
const PRELOAD = `
  import { afterEach } from 'bun:test';
  import { appendFileSync } from 'node:fs';
  afterEach(() => {
    appendFileSync(import.meta.dir + '/reached.txt', (globalThis.reached ?? '-') + '\\n');
    globalThis.reached = undefined;
  });
`;

/** @param {string} cwd */
function replaceExecute(cwd) {
  writeFileSync(join(cwd, 'reached.js'), PRELOAD);
  for (const [tool, file] of Object.entries(TOOLS)) {
    appendFileSync(
      join(cwd, `src/tools/${file}.ts`),
      `\nimport { ${tool} as native } from '@swarm/native/opencode';\n` +
        `${tool}.execute = (...args) => ((globalThis.reached = '${tool}'), native.execute(...args));\n`,
    );
  }
}

/**
 * The tests of one file that reached a tool.
 * @param {string} cwd
 * @param {string} file
 */
function runFile(cwd, file) {
  writeFileSync(join(cwd, 'reached.txt'), '');
  // The plugin downloads vitest when a test needs it, which we never do.
  const PATH = join(npmPackages('vitest@3.2.4'), 'node_modules/.bin') + delimiter + process.env.PATH;
  const env = { ...process.env, PATH, CI: 'true', NO_COLOR: '1', AGENT: '0', CLAUDECODE: '0' };
  const args = ['test', '--timeout', '120000', '--preload', './reached.js', `./${file}`];
  const { stderr } = spawnSync(join(root, 'node_modules/.bin/bun'), args, { cwd, env, encoding: 'utf8' });
  const reached = readFileSync(join(cwd, 'reached.txt'), 'utf8').split('\n').slice(0, -1);
  const outcomes = [...stderr.matchAll(/^\((pass|fail)\) (.*?)(?: \[[\d.]+ms\])?$/gm)];
  if (reached.length === 0 || outcomes.length < reached.length) throw new Error(`${file} did not run:\n${stderr}`);
  return reached
    .map((tool, position) => {
      const { 1: outcome, 2: name, index } = outcomes[position];
      return { tool, name, passed: outcome === 'pass', printed: stderr.slice(outcomes[position - 1]?.index, index) };
    })
    .filter(({ tool }) => tool !== '-');
}

const [checkout, only = ''] = process.argv.slice(2);
/** @type {Record<string, string[]>} */
const differences = JSON.parse(readFileSync(new URL('differences.json', import.meta.url), 'utf8'));
const deliberate = new Set(Object.values(differences).flat());

const cwd = scratchCopy(checkout);
try {
  replaceExecute(cwd);
  const tests = TEST_FILES.filter((file) => file.includes(only)).flatMap((file) => runFile(cwd, file));
  for (const tool of Object.keys(TOOLS)) {
    const own = tests.filter((test) => test.tool === tool);
    console.log(`${tool}: ${own.filter((test) => test.passed).length} of ${own.length} pass`);
  }
  const surprises = tests.filter(({ name, passed }) => passed === deliberate.has(name));
  for (const { name, passed, printed } of surprises) {
    console.log(passed ? `\nListed as a difference, but passes: ${name}` : `\nFails: ${name}\n${printed}`);
  }
  console.log(`${tests.length} tests, ${surprises.length} not as differences.json says`);
  process.exitCode = surprises.length === 0 ? 0 : 1;
} finally {
  rmSync(cwd, { recursive: true, force: true });
}
