// Real code for the tests and benchmarks of symbols and chunk, fetched from its registry on first use.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';

import { cached } from './cache.mjs';

/** @type {(cwd: string, program: string, ...args: string[]) => string} */
const run = (cwd, program, ...args) => execFileSync(program, args, { cwd, encoding: 'utf8', stdio: 'pipe' }).trim();

/**
 * Unpacks each archive in `folder`, and removes it.
 * @param {string} folder
 * @param {(archive: string) => unknown} unpack
 */
function unpackAll(folder, unpack) {
  for (const archive of readdirSync(folder)) {
    unpack(archive);
    rmSync(join(folder, archive));
  }
}

/**
 * The folder `inner` of npm packages, each under the package's name.
 * @param {string} name
 * @param {string} inner
 * @param {string[]} packages
 */
export const npmCorpus = (name, inner, ...packages) =>
  cached(`corpus-${name}`, (cwd) => {
    run(cwd, 'npm', 'pack', '--silent', ...packages);
    unpackAll(cwd, (archive) => {
      const folder = archive.split('-')[0];
      mkdirSync(join(cwd, folder));
      run(cwd, 'tar', 'xzf', archive, '-C', folder, '--strip-components=1', `package/${inner}`);
    });
  });

export const typescriptCorpus = () => npmCorpus('typescript', 'src', 'rxjs@7.8.1', 'effect@3.10.0', 'zod@3.25.76');

/** The wheels of Django and sympy. */
export const pythonCorpus = () =>
  cached('corpus-python', (cwd) => {
    run(cwd, 'python3', '-m', 'pip', 'download', '--quiet', '--no-deps', 'Django==5.1.4', 'sympy==1.13.3');
    unpackAll(cwd, (archive) => run(cwd, 'python3', '-m', 'zipfile', '-e', archive, '.'));
  });

/**
 * The files of Debian packages, which are unpacked and not installed.
 * @param {string[]} packages
 */
export const debianCorpus = (...packages) =>
  cached(`corpus-${packages.join('-')}`, (cwd) => {
    run(cwd, 'apt-get', 'download', ...packages);
    unpackAll(cwd, (archive) => run(cwd, 'dpkg-deb', '--extract', archive, '.'));
  });

export const rubyCorpus = () => debianCorpus('ruby-activerecord', 'ruby-activesupport');

/**
 * The files under `folder` whose name matches, as paths from it.
 * @param {string} folder
 * @param {RegExp} pattern
 * @returns {string[]}
 */
export function filesOf(folder, pattern) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile() && pattern.test(entry.name));
  return files.map((entry) => join(entry.parentPath, entry.name).slice(folder.length + 1)).toSorted();
}
