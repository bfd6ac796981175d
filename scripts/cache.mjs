// Public packages that tests and benchmarks need, fetched from their registries on first use.
// They are kept outside the checkout, so that they see none of its config or node_modules.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = resolve(fileURLToPath(new URL('..', import.meta.url)));

const cache = process.env.SWARM_NATIVE_DEV_CACHE ?? join(homedir(), '.cache', 'swarm-native-dev');

/**
 * The cache's folder called `name`, which `fill` fills unless it has done so before.
 * @param {string} name
 * @param {(folder: string) => void} fill
 * @returns {string}
 */
export function cached(name, fill) {
  const folder = join(cache, name);
  if (!existsSync(`${folder}.done`)) {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    fill(folder);
    writeFileSync(`${folder}.done`, '');
  }
  return folder;
}

/** @param {string[]} packages */
function nameFor(packages) {
  const digest = createHash('sha256').update(packages.join(' ')).digest('hex').slice(0, 8);
  return `${packages[0].replaceAll(/[^\w.]+/g, '-')}-${digest}`;
}

/**
 * A folder whose node_modules holds these npm packages, installed with scripts off.
 * @param {string[]} packages such as `vitest@3.2.4`
 */
export function npmPackages(...packages) {
  return cached(`npm-${nameFor(packages)}`, (cwd) => {
    writeFileSync(join(cwd, 'package.json'), '{ "private": true }\n');
    execFileSync('npm', ['install', '--ignore-scripts', '--prefer-offline', ...packages], { cwd, stdio: 'pipe' });
  });
}

/**
 * A Python virtual environment with these packages.
 * @param {string[]} packages such as `pytest==8.3.4`
 */
export function pythonEnvironment(...packages) {
  return cached(`venv-${nameFor(packages)}`, (folder) => {
    execFileSync('python3', ['-m', 'venv', folder], { stdio: 'pipe' });
    execFileSync(join(folder, 'bin/python'), ['-m', 'pip', 'install', '--quiet', ...packages], { stdio: 'pipe' });
  });
}
