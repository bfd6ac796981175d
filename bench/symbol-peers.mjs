// The other ways to list a file's exports. Each takes a folder and its files, and gives the names that it found.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { compileFunction } from 'node:vm';

import { npmPackages } from '../scripts/cache.mjs';

/** @typedef {(cwd: string, files: string[]) => string[] | Promise<string[]>} Peer */

/** @param {string} name @param {string} version */
const load = (name, version) => createRequire(join(npmPackages(`${name}@${version}`), 'index.js'))(name);

const compiler = () => load('typescript', '5.9.3');

/**
 * The plugin's `symbols.ts` as JavaScript.
 * @param {string} checkout of ZaxbyHub/opencode-swarm
 * @returns {string}
 */
export function compilePlugin(checkout) {
  const source = readFileSync(join(checkout, 'src/tools/symbols.ts'), 'utf8');
  return compiler().transpile(source, { module: 'commonjs', target: 'es2022' });
}

/**
 * The plugin's line patterns. Its tool definition is not needed, so what that imports does nothing here.
 * @param {string} code from `compilePlugin`
 * @returns {(cwd: string, file: string) => { name: string }[]}
 */
export function plugin(code) {
  /** @type {any} */
  const anything = new Proxy(() => {}, { get: () => anything, apply: () => anything });
  const require = createRequire(import.meta.url);
  /** @type {any} */
  const exports = {};
  const imports = (/** @type {string} */ name) => (name.startsWith('node:') ? require(name) : anything);
  compileFunction(code, ['exports', 'require'])(exports, imports);
  return (cwd, file) => (file.endsWith('.py') ? exports.extractPythonSymbols : exports.extractTSSymbols)(file, cwd);
}

/**
 * Parses each file, without binding or checking it, and reads the names of its exported statements.
 * @returns {Peer}
 */
export function typescript() {
  const ts = compiler();
  /** @type {(cwd: string, file: string) => any[]} */
  const statements = (cwd, file) =>
    ts.createSourceFile(file, readFileSync(join(cwd, file), 'utf8'), ts.ScriptTarget.Latest).statements;
  return (cwd, files) =>
    files
      .flatMap((file) => statements(cwd, file))
      .filter((node) => node.modifiers?.some((/** @type {any} */ it) => it.kind === ts.SyntaxKind.ExportKeyword))
      .flatMap((node) => node.declarationList?.declarations ?? node)
      .map((node) => node.name?.text);
}

/**
 * Parses on libuv's threads, and reads the names of the export statements.
 * @returns {Peer}
 */
export function astGrep() {
  const { Lang, parseAsync } = load('@ast-grep/napi', '0.39.5');
  /** @type {(cwd: string, file: string) => Promise<string[]>} */
  const namesIn = async (cwd, file) => {
    const tree = await parseAsync(Lang.TypeScript, readFileSync(join(cwd, file), 'utf8'));
    return tree
      .root()
      .children()
      .map((/** @type {any} */ node) => node.field('declaration'))
      .map((/** @type {any} */ node) => (node?.field('name') ?? node?.child(1)?.field('name'))?.text());
  };
  return async (cwd, files) => (await Promise.all(files.map((file) => namesIn(cwd, file)))).flat();
}
