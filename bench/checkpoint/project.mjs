// A generated repository to checkpoint, and the shadow repository that other agents would keep of it.
import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const env = { ...process.env, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };

/**
 * @param {string} cwd
 * @param {string[]} args
 */
export const git = (cwd, ...args) => execFileSync('git', args, { cwd, env, encoding: 'utf8' }).trim();

let state = 1;
/** @param {number} limit */
const below = (limit) => (state = (state * 48271) % 0x7fffffff) % limit;

const word = () => `name${below(3000).toString(36)}`;
const line = () => `  const ${word()} = await ${word()}.${word()}(${word()}, ${below(1000)});\n`;

/**
 * Writes `count` source files of 3 KB on average, 20 to a folder, and ignored build output, in a new repository.
 * @param {string} cwd
 * @param {number} count
 * @returns {string[]} the files' paths
 */
export function makeProject(cwd, count) {
  const lines = Array.from({ length: 50_000 }, line);
  const paths = Array.from({ length: count }, (_, n) => {
    const [pack, module] = [Math.floor(n / 400), Math.floor(n / 20) % 20];
    return `packages/package-${pack}/src/module-${module}/source-${n % 20}.ts`;
  });
  for (const [n, path] of paths.entries()) {
    if (n % 20 === 0) mkdirSync(dirname(join(cwd, path)), { recursive: true });
    if (n % 400 === 0) writeFileSync(join(cwd, path, '../../../build.log'), 'ignored\n');
    writeFileSync(join(cwd, path), Array.from({ length: 5 + below(100) }, () => lines[below(lines.length)]).join(''));
  }
  writeFileSync(join(cwd, '.gitignore'), 'node_modules/\ndist/\ncoverage/\n*.log\n.env*\n');
  git(cwd, 'init', '-q');
  return paths;
}

/** @param {string} cwd */
export function commitAll(cwd) {
  // The threshold sends everything to one pack, as in a clone.
  git(cwd, '-c', 'core.bigFileThreshold=1', '-c', 'pack.compression=1', 'add', '-A');
  git(cwd, '-c', 'user.name=Bench', '-c', 'user.email=bench@example.com', 'commit', '-qm', 'base');
}

/**
 * Adds a line to ten files.
 * @param {string} cwd
 * @param {string[]} paths
 */
export function editTen(cwd, paths) {
  const chosen = new Set();
  while (chosen.size < 10) chosen.add(paths[below(paths.length)]);
  for (const path of chosen) appendFileSync(join(cwd, path), line());
}

/**
 * @param {string} cwd
 * @param {string} shadow a bare repository
 * @returns {string} the id of the tree
 */
export function shadowSave(cwd, shadow) {
  git(cwd, '--git-dir', shadow, '--work-tree', cwd, 'add', '-A');
  return git(cwd, '--git-dir', shadow, 'write-tree');
}
