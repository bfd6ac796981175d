// checkpoint on 30,000 files, beside `git add -A` and `git write-tree` into a shadow repository.
// With --scale, the same saves on 30,000 and 300,000 files instead (Linux only; needs 2 GB of disk).
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { checkpoint } from '../js/index.mjs';
import { commitAll, editTen, env, git, makeProject, shadowSave } from './checkpoint/project.mjs';
import { median, race, report, scratch, time } from './measure.mjs';

const FILES = 30_000;
/** About 1% of a file. */
const MAX_DISK_BYTES_PER_FILE = 40;
const SCALE = process.argv.includes('--scale');
const folder = scratch();
let saves = 0;

/** @typedef {{ cwd: string, store: string, paths: string[] }} Project */

/**
 * @param {number} count
 * @returns {Promise<Project>}
 */
async function project(count) {
  const cwd = join(folder, `files-${count}`);
  mkdirSync(cwd);
  const paths = makeProject(cwd, count);
  // Git takes minutes to add 300,000 files, and no peer needs them there.
  if (!SCALE) commitAll(cwd);
  // No side should pay for writing the tree out, or read again a file that is too young to trust.
  execFileSync('sync', ['-f', cwd]);
  await sleep(1100);
  return { cwd, paths, store: join(cwd, '.git/swarm-checkpoints') };
}

/**
 * @param {string} cwd
 * @param {{ retention?: number }} [settings]
 */
async function save(cwd, settings) {
  const result = await checkpoint({ action: 'save', label: `save-${++saves}` }, { cwd, env, ...settings });
  assert(result.success, JSON.stringify(result));
  return result;
}

/** @param {string} store */
const megabytesIn = (store) =>
  readdirSync(store, { recursive: true, encoding: 'utf8' })
    .map((path) => statSync(join(store, path)).blocks * 512)
    .reduce((sum, bytes) => sum + bytes / 1e6, 0);

/**
 * @param {Project} project
 * @returns {Promise<string>} the shadow repository, up to date
 */
async function firstSave({ cwd, store }) {
  let [shadow, ours, theirs] = ['', '', ''];
  const times = await race(
    {
      ours: async () => (ours = (await save(cwd)).sha),
      git: () => (theirs = shadowSave(cwd, shadow)),
    },
    {
      rounds: 3,
      before(side) {
        if (side === 'ours') rmSync(store, { recursive: true, force: true });
        else git(cwd, 'init', '-q', '--bare', (shadow = mkdtempSync(join(folder, 'shadow-'))));
        execFileSync('sync', ['-f', cwd]);
      },
    },
  );
  assert.equal(git(store, 'rev-parse', `${ours}^{tree}`), theirs);
  report('First save', times.ours, 'ms');
  report('  git', times.git, 'ms');
  report('  faster than git', times.git / times.ours, 'times', { atLeast: 3 });
  return shadow;
}

/**
 * @param {Project} project
 * @param {string} shadow
 */
async function saveAndRestore({ cwd, store, paths }, shadow) {
  const [statFiles, list] = [join(folder, 'stat-files'), join(folder, 'paths')];
  execFileSync('rustc', [
    '-O',
    '--edition=2024',
    '-o',
    statFiles,
    join(import.meta.dirname, 'checkpoint/stat-files.rs'),
  ]);
  writeFileSync(list, paths.join('\n'));
  execFileSync('sync', ['-f', cwd]);

  /** @type {number[][]} */
  const rounds = [];
  for (let round = 0; round < 21; round++) {
    editTen(cwd, paths);
    let [label, tree] = ['', ''];
    const ours = await time(async () => {
      const saved = await save(cwd);
      assert.equal(saved.filesChanged, 10);
      label = saved.label;
    });
    const stat = Number(execFileSync(statFiles, [list], { cwd, encoding: 'utf8' }));
    const theirs = await time(() => (tree = shadowSave(cwd, shadow)));
    assert.equal(git(store, 'rev-parse', `${label}^{tree}`), tree);

    editTen(cwd, paths);
    const restore = await time(async () => {
      const result = await checkpoint({ action: 'restore', label }, { cwd, env });
      assert(result.success && result.restored.length === 10);
    });
    assert.equal(shadowSave(cwd, shadow), tree);
    rounds.push([ours, theirs, stat, restore]);
  }
  const [ours, theirs, stat, restore] = rounds[0].map((_, side) => median(rounds.map((round) => round[side])));
  report('Save with 10 files changed', ours, 'ms');
  report('  git', theirs, 'ms');
  report('  only stat', stat, 'ms');
  report('  faster than git', theirs / ours, 'times', { atLeast: 2 });
  report('  of the cost of only stat', ours / stat, 'times', { atMost: 1.3 });
  report('Restore of 10 files', restore, 'ms');
  report('  of the cost of a save', restore / ours, 'times', { atMost: 2 });
}

/** @param {Project} project */
async function growth({ cwd, store, paths }) {
  const before = megabytesIn(store);
  const ms = await time(async () => {
    for (let round = 0; round < 100; round++) {
      editTen(cwd, paths);
      await save(cwd, { retention: 1000 });
    }
  });
  report('Growth of the store over 100 saves, all kept', megabytesIn(store) - before, 'MB', { atMost: 10 });
  report('  mean time of those saves, with their compactions', ms / 100, 'ms');
}

/**
 * @param {Project} project
 * @returns {Record<string, number>}
 */
function costs({ cwd, store, paths }) {
  const script = join(import.meta.dirname, 'checkpoint/one-save.mjs');
  /**
   * A save that waits for the disk takes several times as long, and a large tree is the first to
   * leave the file cache. So at both sizes only the runs that found their files in memory count.
   * @param {() => void} before
   */
  const measure = (before) => {
    const runs = [];
    for (let tries = 0; runs.length < 3; tries++) {
      assert(tries < 15, 'the files do not stay in the file cache; give TMPDIR a folder in memory, such as /dev/shm');
      before();
      const run = JSON.parse(
        execFileSync(process.execPath, [script, `save-${++saves}`], { cwd, env, encoding: 'utf8' }),
      );
      if (run.bytesFromDisk < paths.length * MAX_DISK_BYTES_PER_FILE) runs.push(run);
    }
    return { ms: median(runs.map((run) => run.ms)), megabytes: median(runs.map((run) => run.megabytes)) };
  };
  const first = measure(() => rmSync(store, { recursive: true, force: true }));
  const next = measure(() => editTen(cwd, paths));
  return {
    'First save, ms': first.ms,
    'First save, MB': first.megabytes,
    'Next save, ms': next.ms,
    'Next save, MB': next.megabytes,
  };
}

const small = await project(FILES);
if (SCALE) {
  const large = await project(10 * FILES);
  const [base, tenfold] = [costs(small), costs(large)];
  for (const [what, value] of Object.entries(base)) {
    report(
      `${what}: ${value.toFixed(0)} at 30,000 files, ${tenfold[what].toFixed(0)} at 300,000`,
      tenfold[what] / value,
      'times',
      { atMost: 12 },
    );
  }
} else {
  await saveAndRestore(small, await firstSave(small));
  await growth(small);
}
