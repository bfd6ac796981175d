// Calls that must succeed, shell steps, and a view of a tree that owes nothing to the tool.
import { expect } from 'bun:test';
import { createHash } from 'node:crypto';
import { lstatSync, readFileSync, readdirSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { checkpoint } from '../../js/index.mjs';
import { gitEnv, mustRun } from '../support/index.ts';

export const call = (cwd: string, args: object, options = {}): Promise<any> =>
  checkpoint(args, { cwd, env: gitEnv, ...options });

async function succeed(cwd: string, args: object, options = {}) {
  const result = await call(cwd, args, options);
  if (!result.success) throw new Error(`${JSON.stringify(args)} failed: ${result.error}`);
  return result;
}

export const save = (cwd: string, label = 'saved', options = {}) => succeed(cwd, { action: 'save', label }, options);
export const restore = (cwd: string, label = 'saved', { paths, ...options }: any = {}) =>
  succeed(cwd, { action: 'restore', label, paths }, options);
export const diff = (cwd: string, label = 'saved', paths?: string[]) => succeed(cwd, { action: 'diff', label, paths });
export const drop = (cwd: string, label: string) => succeed(cwd, { action: 'delete', label });
export const list = async (cwd: string) => (await succeed(cwd, { action: 'list' })).checkpoints;
export const labels = async (cwd: string) => (await list(cwd)).map(({ label }) => label);

export const sh = (cwd: string, script: string, options = {}) => mustRun(cwd, ['bash', '-ec', script], options);
export const read = (cwd: string, path: string) => readFileSync(join(cwd, path), 'utf8');
export const storeOf = (cwd: string) => join(cwd, '.git/swarm-checkpoints');

/** Long enough for the stat cache to trust what was just written. */
export const settle = () => Bun.sleep(40);

/** Each path below a folder, with a letter for each byte, and `KIND MODE CONTENT` for it. */
export type Tree = Record<string, string>;

export const bytes = (cwd: string, path: string) => Buffer.from(`${cwd}/${path}`, 'latin1');

export function tree(cwd: string, leaveOut = /(^|\/)(\.git|\.swarm)$/): Tree {
  const found: Tree = {};
  const visit = (folder: string) => {
    for (const name of readdirSync(bytes(cwd, folder), { encoding: 'buffer' })) {
      const path = folder + Buffer.from(name).toString('latin1');
      if (leaveOut.test(path)) continue;
      const stat = lstatSync(bytes(cwd, path));
      const mode = (stat.mode & 0o7777).toString(8);
      if (stat.isSymbolicLink()) found[path] = `link 0 ${readlinkSync(bytes(cwd, path), 'buffer').toString('latin1')}`;
      else if (stat.isFile()) found[path] = `file ${mode} ${blobId(readFileSync(bytes(cwd, path)))}`;
      else found[path] = `${stat.isDirectory() ? 'folder' : 'special'} ${mode}`;
      if (stat.isDirectory()) visit(`${path}/`);
    }
  };
  visit('');
  return found;
}

const blobId = (content: Buffer) => createHash('sha1').update(`blob ${content.length}\0`).update(content).digest('hex');

/** Every file of every git directory below `cwd`, but for the store. */
export function gitFiles(cwd: string): Tree {
  const all = Object.entries(tree(cwd, /\/swarm-checkpoints$/));
  return Object.fromEntries(all.filter(([path]) => /(^|\/)\.git(\/|$)/.test(path)));
}

/** Real git must find the store sound, and every checkpoint in it complete. */
export function expectSoundStore(store: string) {
  expect(mustRun(store, ['git', '--git-dir', store, 'fsck', '--strict', '--no-dangling'])).toBe('');
}

export const bytesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .map((path) => lstatSync(join(folder, path)))
    .reduce((sum, stat) => sum + (stat.isFile() ? stat.size : 0), 0);

/** Makes `calls` in another process. Gives nothing if that was killed before it had answered. */
export async function inWorker(
  cwd: string,
  job: { calls: object[]; options?: object; killAfter?: number; user?: number },
) {
  const command = ['node', join(import.meta.dir, 'worker.mjs'), JSON.stringify(job)];
  const child = Bun.spawn(command, { cwd, env: gitEnv, stdout: 'pipe', stderr: 'inherit' });
  const [printed] = await Promise.all([child.stdout.text(), child.exited]);
  if (!printed && child.signalCode === 'SIGKILL') return undefined;
  return JSON.parse(printed) as { results: any[]; ms: number };
}
