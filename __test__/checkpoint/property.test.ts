// Random trees and random damage, against a model of the promises in which real git says what is ignored.
import { expect, test } from 'bun:test';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { folder, mustRun, run } from '../support/index.ts';
import { randomTree } from './random-tree.ts';
import { type Tree, bytes, diff, expectSoundStore, gitFiles, restore, save, settle, storeOf, tree } from './support.ts';

const FIRST_SEED = Number(process.env.SEED ?? 1);
const SEEDS = Number(process.env.SEEDS ?? 40);

const isFolder = (what?: string) => !!what?.startsWith('folder');
const isWithin = (path: string, outer: string) => path === outer || path.startsWith(`${outer}/`);
const ancestors = (path: string) => path.split('/').map((_, depth, names) => names.slice(0, depth + 1).join('/'));
const only = (files: Tree, keep: (path: string) => boolean) =>
  Object.fromEntries(Object.entries(files).filter(([path]) => keep(path)));

/** What decides the fate of a path at one moment. */
function observe(cwd: string) {
  const files = tree(cwd);
  const gitDirs = Object.keys(tree(cwd, /\.git\//)).filter((path) => path.endsWith('/.git'));
  const repositories = gitDirs.map((path) => path.slice(0, -'/.git'.length));
  const [committed, ...nested] = ['', ...repositories.map((path) => `${path}/`)].map((prefix) =>
    mustRun(`${cwd}/${prefix}`, ['git', 'ls-files', '-z'], { encoding: 'latin1' })
      .split('\0')
      .filter(Boolean)
      .flatMap((path) => ancestors(path).map((inner) => prefix + inner)),
  );
  const ruleFiles = ['.git/info/exclude', ...Object.keys(files).filter((path) => path.endsWith('.gitignore'))];
  const rules = ruleFiles.map((path) => [path, readFileSync(bytes(cwd, path))] as const);
  return { files, repositories, committed: new Set(committed), tracked: new Set(committed.concat(...nested)), rules };
}
type Moment = ReturnType<typeof observe>;

/** The paths of `files` that the rules of `moment` apply to, by `git check-ignore` on an empty copy. */
function ruledOut(files: Tree, moment: Moment) {
  const copy = folder();
  mustRun(copy, ['git', 'init', '-q']);
  for (const [path, what] of Object.entries(files)) {
    if (isFolder(what)) mkdirSync(bytes(copy, path));
    else writeFileSync(bytes(copy, path), '');
  }
  for (const [path, text] of moment.rules) {
    const parent = ancestors(path).at(-2);
    if (!parent || parent === '.git/info' || isFolder(files[parent])) writeFileSync(bytes(copy, path), text);
  }
  const input = Buffer.from(
    Object.keys(files)
      .map((path) => `./${path}\0`)
      .join(''),
    'latin1',
  );
  const { stdout, status } = run(copy, ['git', 'check-ignore', '--no-index', '-z', '--stdin'], {
    input,
    encoding: 'latin1',
  });
  expect(status).toBeLessThan(2);
  rmSync(copy, { recursive: true });
  return new Set(stdout.split('\0').map((path) => path.slice(2)));
}

function ignored(moment: Moment) {
  const ruled = ruledOut(moment.files, moment);
  // A nested repository that is itself ignored is left out with all that it tracks.
  const isShut = (path: string) => moment.repositories.some((outer) => ruled.has(outer) && isWithin(path, outer));
  return (path: string) => ruled.has(path) && (!moment.tracked.has(path) || isShut(path));
}

/** The saved paths that a restore puts back, and the whole tree after it. */
function model(then: Moment, now: Moment) {
  const [ignoredThen, ignoredNow, ruledOutThen] = [ignored(then), ignored(now), ruledOut(now.files, then)];
  const saved = only(then.files, (path) => !ignoredThen(path) && !then.files[path].startsWith('special'));
  const newRepositories = now.repositories.filter((path) => !then.repositories.includes(path));
  const isBlocked = (path: string) => !isFolder(saved[path]) && newRepositories.some((inner) => isWithin(inner, path));
  const restored = only(saved, (path) => !isBlocked(path));

  const isInTheWay = (path: string) => ancestors(path).some((outer) => restored[outer] && !isFolder(restored[outer]));
  const mustStay = (path: string) =>
    ignoredNow(path) ||
    (ruledOutThen.has(path) && !then.committed.has(path)) ||
    now.files[path].startsWith('special') ||
    newRepositories.some((outer) => isWithin(path, outer)) ||
    ancestors(path).some((outer) => (then.files[outer] && ignoredThen(outer)) || (saved[outer] && isBlocked(outer)));
  const staying = new Set(
    Object.keys(now.files)
      .filter((path) => !isInTheWay(path) && mustStay(path))
      .flatMap(ancestors),
  );
  return { restored, after: { ...only(now.files, (path) => staying.has(path)), ...restored } };
}

for (let seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
  test(`seed ${seed}`, async () => {
    const cwd = folder();
    mustRun(cwd, ['git', 'init', '-q']);
    const world = randomTree(cwd, seed);
    world.shake(30);
    world.commit();
    if (world.random() < 0.5) world.addRepository();
    if (world.random() < 0.3) world.addPipe();
    // An earlier save fills the stat cache, which must then notice all that follows.
    await settle();
    await save(cwd, 'earlier');
    world.shake(10);
    await settle();
    const [then, gitThen] = [observe(cwd), gitFiles(cwd)];
    await save(cwd);
    expect([tree(cwd), gitFiles(cwd)]).toEqual([then.files, gitThen]);

    world.shake(5 + world.random() * 25);
    if (world.random() < 0.3) world.addRepository();
    const [now, gitNow] = [observe(cwd), gitFiles(cwd)];
    const { restored, after } = model(then, now);

    const candidates = Object.keys({ ...restored, ...now.files })
      .filter((path) => !/[\x80-\xff]/.test(path))
      .toSorted();
    const paths = [world.pick(candidates), world.pick(candidates)].filter(Boolean);
    if (paths.length > 0) {
      const partial = await restore(cwd, 'saved', { paths });
      const isChosen = (path: string) => paths.some((chosen) => isWithin(path, chosen));
      const isApart = (path: string) => !isChosen(path) && !paths.some((chosen) => isWithin(chosen, path));
      expect(tree(cwd)).toMatchObject(only(restored, isChosen));
      expect(only(tree(cwd), isApart)).toEqual(only(now.files, isApart));
      await restore(cwd, partial.undoLabel);
      expect(tree(cwd)).toEqual(now.files);
    }

    const foreseen = await diff(cwd);
    const result = await restore(cwd);
    expect(tree(cwd)).toEqual(after);
    const fileAt = (files: Tree, path: string) => (isFolder(files[path]) ? undefined : files[path]);
    const changed = Object.keys({ ...now.files, ...after })
      .filter((path) => fileAt(now.files, path) !== fileAt(after, path))
      .map((path) => Buffer.from(path, 'latin1').toString())
      .toSorted();
    expect([...result.restored, ...result.removed].toSorted()).toEqual(changed);
    expect(foreseen.files.map(({ path }) => path).toSorted()).toEqual(changed);

    const undone = await restore(cwd, result.undoLabel);
    expect(tree(cwd)).toEqual(now.files);
    await restore(cwd, undone.undoLabel);
    expect(tree(cwd)).toEqual(after);
    expect(gitFiles(cwd)).toEqual(gitNow);
    expectSoundStore(storeOf(cwd));
  });
}
