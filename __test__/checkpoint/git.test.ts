// Promises 1 and 5: the user's git is not changed, cannot harm a checkpoint, and does not show one.
import { describe, expect, test } from 'bun:test';
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { folder, gitEnv, repository, run } from '../support/index.ts';
import { call, diff, drop, expectSoundStore, gitFiles, labels, read, restore, save, sh, tree } from './support.ts';

const COMMIT = 'echo one > a; echo two > b; git add -A; git commit -qm base';
const CONFLICT = `git checkout -qb side; echo side > a; git commit -qam side; git checkout -q main
  echo main > a; git commit -qam main; git merge side || true`;

describe("no action changes a byte of the user's git", () => {
  const states = {
    'with no commit and no index': 'git init -q; echo one > a',
    'with partial staging, an intent to add and a stash': `git init -q; ${COMMIT}; echo s > b; git stash -q
      echo staged > a; git add a; echo more >> a; touch c; git add -N c`,
    'with an index that git would refresh': `git init -q; ${COMMIT}; touch -t 200101010000 b; echo x > a`,
    'in the middle of a merge': `git init -qb main; ${COMMIT}; ${CONFLICT}`,
    'with a detached HEAD': `git init -q; ${COMMIT}; git checkout -q --detach`,
    'with SHA-256 and a split index': `git init -q --object-format=sha256; ${COMMIT}; git update-index --split-index
      touch -t 200101010000 b`,
    'with a sparse index': `git init -q; mkdir in out; touch in/f out/f; ${COMMIT}; git sparse-checkout set --sparse-index in`,
    ...(run(folder(), ['git', 'init', '--ref-format=reftable']).status === 0 && {
      'with reftable': `git init -q --ref-format=reftable; ${COMMIT}`,
    }),
  };
  for (const [state, setup] of Object.entries(states)) {
    test(state, async () => {
      const cwd = folder({ '.gitignore': '*.log', 'ignored.log': '' });
      sh(cwd, setup);
      const status = () => sh(cwd, 'git --no-optional-locks status --porcelain');
      const before = [tree(cwd), gitFiles(cwd), status()];
      await save(cwd);
      sh(cwd, 'echo broken > a; touch new');
      await diff(cwd);
      await restore(cwd);
      await drop(cwd, 'saved');
      expect([tree(cwd), gitFiles(cwd), status()]).toEqual(before);
    });
  }
});

test('no hook, filter, monitor, diff driver or signing program runs', async () => {
  const cwd = repository({
    a: 'one',
    b: 'two',
    '.gitignore': '*.log',
    'x.log': '',
    '.gitattributes': 'a filter=x diff=x\nb filter=y',
  });
  sh(
    cwd,
    `printf '#!/bin/sh\\ntouch "%s/.git/ran"\\nexit 1\\n' "$PWD" > .git/trap; chmod +x .git/trap
    git init -q inner; touch inner/x.log; git -C inner config core.fsmonitor "$PWD/.git/trap"
    for hook in pre-commit post-commit post-checkout post-index-change reference-transaction; do cp .git/trap .git/hooks/$hook; done
    for key in filter.x.clean filter.x.smudge filter.y.process diff.x.textconv diff.external core.fsmonitor gpg.program; do
      git config $key "$PWD/.git/trap"; done
    git config commit.gpgsign true; git config filter.x.required true; printf eno > a; printf owt > b`,
  );
  expect((await save(cwd)).filesChanged).toBe(2);
  sh(cwd, 'echo broken | tee a b; touch .git/index');
  await diff(cwd);
  await restore(cwd);
  expect(existsSync(join(cwd, '.git/ran'))).toBe(false);
  run(cwd, ['git', 'status']);
  expect(existsSync(join(cwd, '.git/ran'))).toBe(true);
});

test('a checkpoint survives clean, reset, a rewritten history and gc', async () => {
  const cwd = repository({ a: 'one', b: 'two' });
  sh(cwd, 'echo edited > a; echo new > untracked');
  const saved = tree(cwd);
  await save(cwd);
  sh(
    cwd,
    `git reset -q --hard; git clean -qffdx; git checkout -q --orphan other; git rm -rqf .; git commit -qm empty --allow-empty
    git branch -qD main; git reflog expire --expire=now --all; git gc -q --prune=now; test "$(ls -A)" = .git`,
  );
  await restore(cwd);
  expect(tree(cwd)).toEqual(saved);
});

test("a checkpoint is in no log, no push and none of the user's objects, and only its owner can read it", async () => {
  const cwd = repository({ a: 'one' });
  sh(cwd, 'echo made-up-secret > token');
  const { store } = await save(cwd);
  const remote = folder();
  sh(remote, 'git init -q --bare');
  sh(cwd, 'git push -q --mirror "$REMOTE"', { env: { ...gitEnv, REMOTE: remote } });
  expect(sh(cwd, 'git log --all --format=%s')).toBe('base\n');
  const secret = sh(cwd, 'git hash-object token').trim();
  const holds = (where: string) => run(where, ['git', 'cat-file', '-e', secret]).status === 0;
  expect([cwd, remote, store].map(holds)).toEqual([false, false, true]);
  expect(statSync(store).mode & 0o777).toBe(0o700);
});

test('plain git can look into a checkpoint, whatever its label', async () => {
  const cwd = repository({ 'src/a': 'one\n' });
  for (const label of ['two words', '.hidden', 'v1.', 'x.lock', 'HEAD', 'v1.2']) await save(cwd, label);
  const { store, sha } = await save(cwd, 'pre-auth');
  expect(sh(store, `git log --format=%s ${sha}; git show pre-auth:src/a two%20words:src/a`)).toBe(
    'swarm-checkpoint: pre-auth\none\none\n',
  );
  expect(sh(store, 'git tag | wc -l').trim()).toBe('7');
  expect(existsSync(join(store, 'objects/info/alternates'))).toBe(false);
  expectSoundStore(store);
});

test('each worktree has its own checkpoints', async () => {
  const top = folder();
  sh(top, `git init -q main; cd main; ${COMMIT}; git worktree add -q ../linked; echo '*.log' > .git/info/exclude`);
  const [main, linked] = [join(top, 'main'), join(top, 'linked')];
  await save(linked);
  sh(top, 'echo later | tee main/a linked/a linked/x.log');
  expect(await restore(linked)).toMatchObject({ restored: ['a'], removed: [] });
  expect([await labels(main), read(main, 'a'), read(linked, '.git')]).toEqual([
    [],
    'later\n',
    expect.stringContaining('gitdir'),
  ]);
});

test('a git directory inside the tree under another name is not saved', async () => {
  const cwd = folder({ a: 'one' });
  sh(cwd, 'git init -q --separate-git-dir meta');
  await save(cwd);
  sh(cwd, 'git add a; git commit -qm one');
  expect(await restore(cwd)).toMatchObject({ restored: [], removed: [] });
});

test('GIT_DIR and GIT_WORK_TREE are obeyed, and a path may hold a line break', async () => {
  const top = folder({ 'work\ntree/sub/a': 'one' });
  const env = { ...gitEnv, GIT_DIR: join(top, 'git\ndir'), GIT_WORK_TREE: join(top, 'work\ntree') };
  const cwd = join(env.GIT_WORK_TREE, 'sub');
  sh(cwd, 'git init -q', { env });
  expect((await save(cwd, 'saved', { env })).store).toStartWith(env.GIT_DIR);
  sh(cwd, 'rm a');
  expect((await restore(cwd, 'saved', { env })).restored).toEqual(['a']);
});

test('outside a work tree every action fails and writes nothing', async () => {
  const [plain, bare] = [folder({ a: 'one' }), folder()];
  sh(bare, 'git init -q --bare');
  for (const cwd of [plain, bare]) {
    const before = tree(cwd, /^$/);
    for (const action of ['save', 'restore', 'list', 'delete', 'diff']) {
      expect(await call(cwd, { action, label: 'x' })).toMatchObject({
        success: false,
        action,
        code: 'not-a-repository',
      });
    }
    expect(tree(cwd, /^$/)).toEqual(before);
  }
});

describe('a restore warns', () => {
  const cases: [string, string, string, RegExp[]][] = [
    ['of nothing after plain edits', 'echo staged > b; git add b', 'echo x > a; touch b; git status', []],
    ['that HEAD moved', '', 'echo x > a; git commit -qam later', [/^HEAD moved from \w{7} \(main\) to \w{7} \(main\)/]],
    ['that the branch is another', '', 'git checkout -qb side', [/HEAD moved .*\(side\)/]],
    ['of staged changes', '', 'echo x | tee a new; git add -A; git rm -q b', [/index .*: a, b, new$/]],
    ['that a merge began', '', CONFLICT, [/HEAD moved/, /a merge began/, /index .*: a$/]],
    ['that a merge ended', CONFLICT, 'git merge --abort', [/merge .* is not resumed/]],
    [
      'of staged files before the first commit',
      'git checkout -q --orphan new',
      'echo x > a; git add a',
      [/index .*: a$/],
    ],
  ];
  for (const [name, setup, damage, expected] of cases) {
    test(name, async () => {
      const cwd = repository({ a: 'one', b: 'two' });
      sh(cwd, setup);
      await save(cwd);
      sh(cwd, damage);
      expect((await restore(cwd)).warnings).toEqual(expected.map((text) => expect.stringMatching(text)));
    });
  }
});

describe('the first save counts its changes against HEAD', () => {
  const submodule = `git init -q sub; (cd sub; ${COMMIT}); git submodule -q add ./sub sub`;
  const cases: [string, string, number][] = [
    ['in a clean tree', `git init -q; ${COMMIT}`, 0],
    ['with no commit', 'git init -q; mkdir d; touch a d/b', 2],
    [
      'with edits, modes, deletions and new files',
      `git init -q; touch c; ${COMMIT}; echo x > a; chmod +x b; rm c; mkdir c; touch c/{1,2}`,
      5,
    ],
    ['with a staged change that was taken back', `git init -q; ${COMMIT}; echo x > a; git add a; echo one > a`, 0],
    [
      'with converted line endings',
      `git init -q; echo '* eol=crlf' > .gitattributes; ${COMMIT}; rm a b; git checkout -q .`,
      0,
    ],
    ['with SHA-256', `git init -q --object-format=sha256; ${COMMIT}; echo x > a`, 1],
    ['with a clean submodule', `git init -q; ${submodule}; ${COMMIT}`, 0],
    ['with an edit in a submodule', `git init -q; ${submodule}; ${COMMIT}; echo x > sub/a`, 1],
  ];
  for (const [name, setup, filesChanged] of cases) {
    test(name, async () => {
      const cwd = folder();
      sh(cwd, setup);
      const result = await save(cwd);
      expect([result.filesChanged, result.message.includes('no changes')]).toEqual([filesChanged, filesChanged === 0]);
    });
  }
});
