// Makes a fresh clone ready: installs the development packages, and builds the addon.
import { execFileSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './cache.mjs';

/** @param {string[]} args */
const node = (...args) => execFileSync(process.execPath, args, { cwd: root, stdio: 'inherit' });

const installed = join(root, 'node_modules/.package-lock.json');
if (!existsSync(installed) || statSync(installed).mtimeMs < statSync(join(root, 'package-lock.json')).mtimeMs) {
  // Its `prepare` script builds the addon.
  node(process.env.npm_execpath ?? 'npm', 'ci', '--foreground-scripts');
} else {
  node('scripts/build.mjs');
}
