// The calls of the soak. Each client has a project of its own, which it edits between its calls,
// so that it knows the one right answer. All clients also read one project together.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import native from '../../js/index.cjs';

const api = /** @type {typeof import('../../index.js')} */ (/** @type {unknown} */ (native));

/** @typedef {{ cwd: string, names: string[], total: number, edits: number }} Project */
/**
 * @typedef {object} Turn
 * @property {Project} own
 * @property {Project} shared
 * @property {number} file The index of the file that this turn is about.
 * @property {<Args, Result>(tool: (args: Args, options: object) => Result, args: Args, project?: Project, settings?: object) => Promise<any>} call
 *   Throws if the call is aborted.
 */

/** @type {[path: string, text: (name: string) => string][]} */
const SOURCES = [
  ['src/a.ts', (name) => `/** Adds. */\nexport function ${name}(a: number, b = 1) {\n  return a + b;\n}\n`],
  ['src/b.js', (name) => `export class ${name} {}\n`],
  ['src/c.py', (name) => `def ${name}(a):\n    return a\n`],
  ['src/d.rb', (name) => `class ${name}\nend\n`],
  ['src/e.go', (name) => `package e\n\nfunc ${name}(a int) int {\n\treturn a\n}\n`],
  ['src/f.rs', (name) => `pub fn ${name}(a: u32) -> u32 {\n    a\n}\n`],
];
const PATHS = SOURCES.map(([path]) => path);
export const FILE_COUNT = SOURCES.length;

const SUITE = `const { test } = require('node:test');
test('adds up', () => require('node:assert').equal(require('./total.json') % 2, 0));
`;

/**
 * Declares a name that the project has never had. Names are of one length, so the size shows no edit.
 * @param {Project} project
 * @param {number} file
 */
export async function edit(project, file) {
  project.names[file] = `Task${String(project.edits++).padStart(7, '0')}`;
  await writeFile(join(project.cwd, PATHS[file]), textOf(project, file));
}

/** @type {(project: Project, file: number) => string} */
const textOf = (project, file) => SOURCES[file][1](project.names[file]);

/** @type {(outline: { symbols: { name: string }[] }) => string} */
const declared = ({ symbols }) => symbols.map(({ name }) => name).join();

/**
 * @param {string} cwd
 * @returns {Promise<Project>}
 */
export async function createProject(cwd) {
  const project = { cwd, names: [], total: 0, edits: 0 };
  await mkdir(dirname(join(cwd, PATHS[0])), { recursive: true });
  await writeFile(join(cwd, 'package.json'), '{ "scripts": { "test": "node --test" } }');
  await writeFile(join(cwd, 'total.test.cjs'), SUITE);
  for (const file of SOURCES.keys()) await edit(project, file);
  await promisify(execFile)('git', ['init', '-q'], { cwd });
  return project;
}

/** @type {(turn: Turn, project: Project) => Promise<void>} */
async function search({ call, file }, project) {
  const { results } = await call(api.search, { query: project.names[file] }, project);
  assert.equal(results[0]?.file_path, PATHS[file]);
  assert.ok(results[0].content.includes(project.names[file]), 'search gave stale content');
}

/** @type {Record<string, { share: number, run: (turn: Turn) => Promise<void> }>} */
export const TURNS = {
  'symbols of a file': {
    share: 300,
    run: async ({ call, own, file }) =>
      assert.equal(declared(await call(api.symbols, { file: PATHS[file] })), own.names[file]),
  },
  'symbols of a source': {
    share: 120,
    async run({ call, own, file }) {
      const outline = await call(api.symbols, { file: PATHS[file], source: textOf(own, file) });
      assert.equal(declared(outline), own.names[file]);
    },
  },
  'symbols of files': {
    share: 60,
    run: async ({ call, own }) =>
      assert.deepEqual((await call(api.symbols, { files: PATHS })).results.map(declared), own.names),
  },
  'symbols of the workspace': {
    share: 60,
    async run({ call, own, file }) {
      const { files } = await call(api.symbols, { workspace: true, name: own.names[file] });
      assert.deepEqual(files.map(declared), [own.names[file]]);
    },
  },
  'symbols of a missing file': {
    share: 20,
    run: async ({ call }) => assert.equal((await call(api.symbols, { file: 'gone.ts' })).code, 'file-not-found'),
  },
  symbolsSync: {
    share: 40,
    run: async ({ call, own, file }) =>
      assert.equal(declared(await call(api.symbolsSync, { file: PATHS[file] })), own.names[file]),
  },
  batchSymbols: {
    share: 60,
    run: async ({ call, shared }) =>
      assert.deepEqual((await call(api.batchSymbols, { files: PATHS }, shared)).results.map(declared), shared.names),
  },
  chunk: {
    share: 200,
    async run({ call, own, file }) {
      const { chunks } = await call(api.chunk, { file: PATHS[file] });
      assert.equal(chunks[0].content.trim(), textOf(own, file).trim());
    },
  },
  'search, edited': { share: 15, run: (turn) => search(turn, turn.own) },
  'search, shared': { share: 70, run: (turn) => search(turn, turn.shared) },
  index: {
    share: 10,
    async run({ call, own, file }) {
      const { total_files } = await call(api.index, { action: file === 0 ? 'rebuild' : 'update' }, own);
      assert.ok(total_files > FILE_COUNT && total_files <= FILE_COUNT + 3, `${total_files} files are indexed`);
    },
  },
  evaluate: {
    share: 30,
    async run({ call, shared, file }) {
      const queries = [{ query: shared.names[file], expected_units: [PATHS[file]] }];
      const settings = file % 2 === 0 ? {} : { retriever: async () => [PATHS[file]] };
      assert.equal((await call(api.evaluate, { queries }, shared, settings)).aggregates.mean_mrr, 1);
    },
  },
  checkpoint: {
    share: 5,
    async run({ call, own, file }) {
      await edit(own, file);
      const [label, settings, saved] = [own.names[file], { retention: 3 }, textOf(own, file)];
      await call(api.checkpoint, { action: 'save', label }, own, settings);
      await edit(own, file);
      const { files } = await call(api.checkpoint, { action: 'diff', label }, own, settings);
      assert.equal(files.length, 1);
      try {
        const { restored } = await call(api.checkpoint, { action: 'restore', label }, own, settings);
        assert.deepEqual(restored, [PATHS[file]]);
        assert.equal(await readFile(join(own.cwd, PATHS[file]), 'utf8'), saved);
      } finally {
        // An aborted restore may leave either text.
        await edit(own, file);
      }
    },
  },
  testRunner: {
    share: 1,
    async run({ call, own }) {
      await writeFile(join(own.cwd, 'total.json'), String(++own.total));
      const { passed, failed } = await call(api.testRunner, {});
      assert.deepEqual({ passed, failed }, { passed: 1 - (own.total % 2), failed: own.total % 2 });
    },
  },
};

export const { close } = api;
