// A copy of an opencode-swarm checkout that may be changed, with this package installed in it.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { root } from '../cache.mjs';

/**
 * @param {string | undefined} checkout as the user wrote it
 * @returns {string} the copy, which the caller removes
 */
export function scratchCopy(checkout) {
  const source = resolve(process.env.INIT_CWD ?? '.', checkout ?? '.');
  if (!existsSync(join(source, 'src/tools/batch-symbols.ts'))) {
    throw new Error(`${source} is not a checkout of ZaxbyHub/opencode-swarm; give the path of one, at commit 29545230`);
  }
  const cwd = mkdtempSync(join(tmpdir(), 'opencode-swarm-'));
  cpSync(source, cwd, { recursive: true, filter: (path) => !['.git', 'node_modules'].includes(basename(path)) });
  execFileSync(join(root, 'node_modules/.bin/bun'), ['install', '--ignore-scripts'], { cwd, stdio: 'pipe' });
  mkdirSync(join(cwd, 'node_modules/@swarm'));
  symlinkSync(root, join(cwd, 'node_modules/@swarm/native'));
  return cwd;
}
