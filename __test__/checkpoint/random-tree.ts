// Seeded random trees and damage. Few names are used, so that files, links and folders trade places.
import {
  appendFileSync,
  chmodSync,
  existsSync,
  linkSync,
  mkdirSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { mustRun, run, seeded } from '../support/index.ts';
import { bytes, tree } from './support.ts';

const NAMES = ['a', 'b', 'a.b', 'a-', 'src', 'build', 'x.log', 'keep.log', '{a,b}', '-rf', 'two words', 'new\nline'];
const BYTE_NAMES = process.platform === 'linux' ? ['A', 'bad\xff', 'caf\xc3\xa9', ':(top)', '[a]*', 'back\\slash'] : [];
const RULES = [
  '*.log',
  '!keep.log',
  'build/',
  '/a',
  'b/*',
  '!b/a',
  '**/src/a*',
  '{a,b}',
  '-*',
  'two\\ words',
  '.gitignore',
];
const FILE_MODES = [0o644, 0o644, 0o755, 0o600, 0o444, 0o664, 0o750];
const FOLDER_MODES = [0o755, 0o700, 0o775];

export function randomTree(cwd: string, seed: number) {
  const random = seeded(seed);
  const below = (limit: number) => Math.floor(random() * limit);
  const pick = <T>(choices: T[]) => choices[below(choices.length)];
  const at = (path: string) => bytes(cwd, path);
  const pathsOf = (kinds: RegExp) =>
    Object.entries(tree(cwd))
      .filter(([path, what]) => kinds.test(what) && !path.endsWith('.gitignore'))
      .map(([path]) => path)
      .toSorted();
  const anyFolder = () => pick(['', ...pathsOf(/^folder/).map((path) => `${path}/`)]);
  const holdsRepository = (path: string) =>
    Object.keys(tree(cwd, /\.git\/|^\.swarm/)).some((other) => other.startsWith(`${path}/`) && other.endsWith('/.git'));
  const clear = (path: string) => !holdsRepository(path) && (rmSync(at(path), { recursive: true, force: true }), true);
  /** Runs `make` on a path that is new, or whose file, link or folder it clears away. */
  const atAnyPath = (make: (path: string) => void) => () => {
    const path = (random() < 0.3 && pick(pathsOf(/./))) || anyFolder() + pick([...NAMES, ...NAMES, ...BYTE_NAMES]);
    if (clear(path)) make(path);
  };
  const onAny = (kinds: RegExp, act: (path: string) => void) => () => {
    const path = pick(pathsOf(kinds));
    if (path) act(path);
  };
  const content = () => Buffer.from(Array.from({ length: pick([0, 1, 8, 8, 300]) }, () => below(256)));
  const file = (path: string) => {
    writeFileSync(at(path), content());
    chmodSync(at(path), pick(FILE_MODES));
  };
  const rules = () => Array.from({ length: below(4) }, () => pick(RULES)).join(pick(['\n', '\r\n']));
  let repositories = 0;

  const steps: [weight: number, step: () => void][] = [
    [8, atAnyPath(file)],
    [2, atAnyPath((path) => symlinkSync(pick(['a', '..', '.', '/nowhere', 'src/a']), at(path)))],
    [
      6,
      atAnyPath((path) => {
        mkdirSync(at(path));
        for (const name of new Set(Array.from({ length: below(4) }, () => pick(NAMES)))) file(`${path}/${name}`);
      }),
    ],
    [2, onAny(/./, clear)],
    [3, onAny(/^file [67]/, (path) => writeFileSync(at(path), content()))],
    [2, onAny(/^file/, (path) => chmodSync(at(path), pick(FILE_MODES)))],
    [1, onAny(/^folder/, (path) => chmodSync(at(path), pick(FOLDER_MODES)))],
    [1, onAny(/^file/, (path) => clear(`${path}2`) && linkSync(at(path), at(`${path}2`)))],
    [1, onAny(/./, (path) => !holdsRepository(path) && clear(`${path}3`) && renameSync(at(path), at(`${path}3`)))],
    [4, () => writeFileSync(at(`${pick(['', anyFolder()])}.gitignore`), rules())],
    [
      2,
      onAny(/^(file|folder)/, (path) => {
        appendFileSync(at('.gitignore'), Buffer.from(`\n/${path.replace(/[^\w./]/g, '?')}`, 'latin1'));
        if (random() < 0.5) clear(path);
      }),
    ],
    [0.5, () => writeFileSync(at('.git/info/exclude'), rules())],
  ];
  const total = steps.reduce((sum, [weight]) => sum + weight, 0);

  return {
    random,
    pick,
    shake(count: number) {
      for (let done = 0; done < count; done++) {
        let left = random() * total;
        steps.find(([weight]) => (left -= weight) < 0)?.[1]();
      }
    },
    /** Commits what is not ignored and, by chance, what is. */
    commit() {
      mustRun(cwd, ['git', 'add', '-A', ...(random() < 0.3 ? ['-f'] : [])]);
      mustRun(cwd, ['git', 'commit', '-qm', 'base', '--allow-empty']);
    },
    addRepository() {
      const path = `${pick([
        '',
        ...pathsOf(/^folder/)
          .filter((name) => /^[\w/.]+$/.test(name))
          .map((name) => `${name}/`),
      ])}repo${++repositories}`;
      mustRun(cwd, ['git', 'init', '-q', '--template=', path]);
      for (const name of ['a', 'x.log']) file(`${path}/${name}`);
      if (random() < 0.5) mustRun(`${cwd}/${path}`, ['git', 'add', '-f', '.']);
    },
    addPipe: () => existsSync(at('pipe')) || run(cwd, ['mkfifo', 'pipe']),
  };
}
