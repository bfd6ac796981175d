// The peer, the corpus and the queries of the search benchmarks.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { cached, pythonEnvironment, root } from '../../scripts/cache.mjs';

/** Questions about Django, each with the end of a path that a right answer has. */
export const QUESTIONS = Object.entries({
  'where are sessions stored in the database': 'sessions/backends/db.py',
  'CSRF token validation middleware': 'middleware/csrf.py',
  'how URL patterns are resolved to views': 'urls/resolvers.py',
  'password hashing with PBKDF2': 'auth/hashers.py',
  'detecting model changes for migrations': 'migrations/autodetector.py',
  'multipart upload parsing': 'http/multipartparser.py',
  'send email over SMTP': 'mail/backends/smtp.py',
  QuerySet: 'models/query.py',
  get_object_or_404: 'shortcuts.py',
});

export const django = () =>
  join(
    cached('django-5.1.4-for-search', (target) =>
      execFileSync('python3', [
        '-m',
        'pip',
        'install',
        '-q',
        '--no-deps',
        '--no-compile',
        '-t',
        target,
        'Django==5.1.4',
      ]),
    ),
    'django',
  );

/**
 * Copies only Python files, so that both sides index the same.
 * @param {string} from
 * @param {string} to
 * @param {(text: string) => string} [change]
 */
export function copyPython(from, to, change = (text) => text) {
  for (const path of readdirSync(from, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.py'))) {
    mkdirSync(dirname(join(to, path)), { recursive: true });
    writeFileSync(join(to, path), change(readFileSync(join(from, path), 'utf8')));
  }
  return to;
}

/**
 * @param {string} folder
 * @param {string[]} queries
 * @param {number} limit
 * @returns {{ indexMs: number, queryMs: number[], files: string[][] }}
 */
export function semble(folder, queries, limit) {
  const python = join(pythonEnvironment('semble==0.7.0'), 'bin/python');
  const input = JSON.stringify({ root: folder, queries, limit });
  return JSON.parse(execFileSync(python, [join(root, 'bench/search/semble_peer.py')], { input, encoding: 'utf8' }));
}

/**
 * @template {{ success: boolean, error?: string }} T
 * @param {Promise<T>} call
 * @returns {Promise<Extract<T, { success: true }>>}
 */
export async function must(call) {
  const result = await call;
  if (!result.success) throw new Error(result.error);
  return /** @type {Extract<T, { success: true }>} */ (result);
}
