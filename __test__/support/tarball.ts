// The package as a user gets it: packed, and installed outside the checkout.
import { copyFileSync, existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { folder, gitEnv, mustRun, root } from './index.ts';

let packed: string | undefined;
let installed: string | undefined;

/** Packs the checkout as it is built now. */
export function tarball(checkout = root) {
  if (checkout === root && packed) return packed;
  const destination = folder();
  const name = mustRun(checkout, [
    'npm',
    'pack',
    '--silent',
    '--ignore-scripts',
    '--pack-destination',
    destination,
  ]).trim();
  if (checkout === root) packed = join(destination, name);
  return join(destination, name);
}

/** The environment of a machine that has no Rust. */
export const envWithoutRust = {
  ...gitEnv,
  PATH: process.env.PATH.split(delimiter)
    .filter((entry) => !existsSync(join(entry, 'cargo')))
    .join(delimiter),
};

export const NPM_INSTALL = ['npm', 'install', '--ignore-scripts', '--prefer-offline'];

/** A new project that has run `install` and holds main-job.mjs. */
export function project(install: string[], env: object = envWithoutRust) {
  const cwd = folder({ 'package.json': '{ "private": true, "type": "module" }' });
  mustRun(cwd, install, { env });
  copyFileSync(join(root, '__test__/package/main-job.mjs'), join(cwd, 'main-job.mjs'));
  return cwd;
}

/** One project with the tarball installed by npm, shared by all tests. */
export const installedProject = () => (installed ??= project([...NPM_INSTALL, tarball()]));
