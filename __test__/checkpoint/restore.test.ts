// Promises 2 and 3, a hazard at a time: what a restore puts back, what it leaves, and its undo.
import { describe, expect, test } from 'bun:test';
import { chmodSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { folder, gitEnv, repository } from '../support/index.ts';
import { call, gitFiles, inWorker, read, restore, save, settle, sh, tree } from './support.ts';

interface Case {
  setup?: string;
  damage: string;
  /** The paths that stay as the damage left them. All else must be as it was at the save. */
  stay?: string[];
  /** Fields of the restore's result. */
  result?: object;
  options?: object;
}

const warns = (...texts: string[]) => texts.map((text) => expect.stringContaining(text));

/** Saves, damages, restores and undoes, in a repository that has `a` and `dir/b` committed. */
function check(name: string, { setup = '', damage, stay = [], result = {}, options = {} }: Case) {
  test(name, async () => {
    const cwd = repository({ a: 'one\n', 'dir/b': 'two\n' });
    sh(cwd, setup);
    await settle();
    const expected = tree(cwd);
    await save(cwd, 'saved', options);
    sh(cwd, damage);
    const [damaged, git] = [tree(cwd), gitFiles(cwd)];
    for (const path of stay) {
      if (damaged[path]) expected[path] = damaged[path];
      else delete expected[path];
    }

    const restored = await restore(cwd, 'saved', options);
    expect(tree(cwd)).toEqual(expected);
    expect(restored).toMatchObject(result);
    await restore(cwd, restored.undoLabel, options);
    expect([tree(cwd), gitFiles(cwd)]).toEqual([damaged, git]);
  });
}

describe('puts back', () => {
  check('edited and deleted files, and removes new ones with their folders', {
    setup: 'echo draft > untracked; : > empty; rm dir/b',
    damage: 'echo x > a; rm untracked empty; echo back > dir/b; mkdir -p new/deep; echo n > new/deep/n',
    result: { restored: ['a', 'empty', 'untracked'], removed: ['dir/b', 'new/deep/n'], skipped: [], warnings: [] },
  });
  check('an edit that kept the size and the modification time', {
    setup: 'touch -t 200101010000 a',
    damage: 'echo eno > a; touch -t 200101010000 a',
  });
  check("a folder's names after its modification time was set back", {
    setup: 'touch -t 200101010000 dir',
    damage: 'echo n > dir/new; touch -t 200101010000 dir',
  });
  check('empty folders, and the modes that git does not keep', {
    setup: 'mkdir -p empty/inner secret; echo k > secret/key; chmod 600 secret/key; chmod 700 secret; chmod 2775 dir',
    damage: 'git config core.fileMode false; rm -r empty secret; chmod 755 a; chmod 00755 dir; mkdir hollow',
  });
  check('links as links: dangling, looping and leading out', {
    setup: 'ln -s a near; ln -s nowhere dangling; ln -s . loop; ln -s /etc out',
    damage: 'rm near dangling loop out a; echo plain > near; ln -s dir dangling; ln -s dir/b a',
  });
  check('bytes, whatever the attributes say about line endings and encodings', {
    setup: String.raw`git config core.autocrlf true; echo '* text eol=crlf ident working-tree-encoding=UTF-16' > .gitattributes
      printf 'a\r\nb\n$Id: kept $\n' > mixed`,
    damage: 'rm mixed a',
  });
  check('files and folders that traded places, with the ignored files in the way', {
    setup: "echo '*.log' > .gitignore",
    damage: 'rm -r a dir; mkdir -p a/sub.log; echo x > a/x; echo y > a/run.log; echo z > a/sub.log/z; echo flat > dir',
  });
  check('one of two hard links, without changing the other', {
    setup: 'cp a twin; chmod 600 twin',
    damage: 'rm twin; ln a twin',
    result: { restored: ['twin'] },
  });
  if (process.platform === 'linux') {
    check('names that are not text, or look like options and patterns', {
      setup: String.raw`for name in $'\xfe\xff' $'e\xcc\x81' $'\xc3\xa9' $'two\nlines' --all ':!x' '*' 'a\b' A 'a '; do echo "$name" > "./$name"; done`,
      damage: String.raw`rm -r ./*; echo n > $'\xfd'`,
    });
  }
});

describe('ignored files', () => {
  check('are left alone, by each source of rules', {
    setup: `echo '*.log' > .gitignore; echo '*.local' > .git/info/exclude; echo '*.swp' > .git/mine
      git config core.excludesFile "$PWD/.git/mine"; touch x.log x.local x.swp`,
    damage: 'for name in x.log x.local x.swp new.log; do echo later > $name; done',
    stay: ['x.log', 'x.local', 'x.swp', 'new.log'],
  });
  check('do not include one that is tracked or that a deeper rule takes back', {
    setup: `printf 'out/\\n*.log\\n' > .gitignore; echo '!keep.log' > dir/.gitignore; mkdir out; touch out/{tracked,loose} dir/keep.log
      git add -f out/tracked`,
    damage: 'for name in out/tracked out/loose dir/keep.log; do echo later > $name; done',
    stay: ['out/loose'],
  });
  check('do not include a tracked one that was missing at the save', {
    setup: "echo '*.log' > .gitignore; touch x.log; git add -f x.log; git commit -qm log; rm x.log",
    damage: 'git checkout -q x.log',
    result: { removed: ['x.log'] },
  });
  check('are not taken for new when their rule goes away', {
    setup: "printf '.env*\\ncache/\\n' > .gitignore; echo KEY=1 > .env; mkdir cache; touch cache/old",
    damage: ': > .gitignore; touch cache/new .env.local',
    stay: ['cache/new', '.env.local'],
  });
  check('stay when they and their rule are both new', {
    damage: "echo 'data/' > .gitignore; mkdir -p new/data; echo precious > new/data/rows",
    stay: ['new', 'new/data', 'new/data/rows'],
    result: { removed: ['.gitignore'] },
  });
  check('are restored if they were saved, and the undo takes them back or away again', {
    setup: 'mkdir notes more; touch notes/{edited,deleted} more/file',
    damage:
      "printf 'notes\\nmore\\n' > .git/info/exclude; echo later > notes/edited; touch notes/new; rm -r notes/deleted more",
    stay: ['notes/new'],
  });
  check('include those of a .gitignore with a BOM and CRLF', {
    setup: String.raw`echo '*.tmp' > .git/info/exclude; printf '\xef\xbb\xbf*.log\r\n\r\nout/\r\n' > .gitignore`,
    damage: 'mkdir out; touch x.log out/y',
    stay: ['x.log', 'out', 'out/y'],
  });
  check('follow core.ignoreCase', {
    setup: "git config core.ignoreCase true; echo '*.log' > .gitignore",
    damage: 'touch X.LOG',
    stay: ['X.LOG'],
  });

  test("include those of the user's global ignore file, at its usual place or under ~", async () => {
    const HOME = folder({ '.config/git/ignore': '*.usual', 'my-ignore': '*.mine' });
    const options = { env: { ...gitEnv, HOME, XDG_CONFIG_HOME: '' } };
    const cwd = repository();
    await save(cwd, 'usual', options);
    sh(cwd, 'touch x.usual x.mine');
    expect((await restore(cwd, 'usual', options)).removed).toEqual(['x.mine']);
    sh(cwd, "rm x.usual; git config core.excludesFile '~/my-ignore'");
    await save(cwd, 'mine', options);
    sh(cwd, 'touch x.usual x.mine');
    expect((await restore(cwd, 'mine', options)).removed).toEqual(['x.usual']);
  });

  test('are saved as soon as git tracks them, though no folder changed', async () => {
    const cwd = repository({ '.gitignore': '*.log', 'dir/x.log': 'one' });
    await settle();
    await save(cwd, 'before');
    sh(cwd, 'git add -f dir/x.log');
    await save(cwd);
    sh(cwd, 'echo two > dir/x.log');
    expect((await restore(cwd)).restored).toEqual(['dir/x.log']);
  });
});

describe('repositories inside', () => {
  check('have their files restored, tracked ones despite outer rules, and their .git untouched', {
    setup: `echo '*.log' > .gitignore; git init -q inner; cd inner; touch file tracked.log; git add -f .; git commit -qm one
      cd ..; git submodule -q add ./inner inner; git submodule -q absorbgitdirs; git init -q unborn; touch unborn/file`,
    damage: 'echo later | tee inner/file inner/tracked.log inner/new unborn/file; git -C inner commit -qam two',
  });
  check('are left whole if made since, bare ones too', {
    damage: `git init -q later; echo work > later/file; mkdir -p bare.git/{objects,refs}; touch bare.git/HEAD`,
    stay: ['later', 'later/file', 'bare.git', 'bare.git/HEAD', 'bare.git/objects', 'bare.git/refs'],
    result: { warnings: warns('bare.git, later') },
  });
  check('lose nothing if made in a saved folder', {
    damage: 'git init -q dir; echo later | tee dir/b dir/new',
    stay: ['dir/new'],
  });
  check('are not destroyed to make way for a saved file', {
    damage: 'rm a; git init -q a/inner; touch a/loose',
    stay: ['a', 'a/inner', 'a/loose'],
    result: { skipped: ['a'], removed: [], warnings: warns('in the way: a') },
  });
  check('get their files back after they were deleted, with a warning about their .git', {
    setup: 'git init -q dir',
    damage: 'rm -rf dir',
    result: { restored: ['dir/b'], warnings: warns('.git of a nested repository is gone') },
  });
  check('do not stop a save when they are broken', {
    setup: "echo '*.log' > .gitignore; echo 'gitdir: /nowhere' > dir/.git; touch dir/x.log",
    damage: 'rm dir/b',
  });
});

describe('the size cap', () => {
  const options = { maxFileBytes: 100 };
  const large = 'head -c 101 /dev/urandom >';
  check('lets a file of just that size through', { options, setup: 'head -c 100 /dev/urandom > a', damage: 'rm a' });
  check('keeps a file that has grown past it, or is new', {
    options,
    damage: `${large} a; mkdir new; ${large} new/large`,
    stay: ['a', 'new', 'new/large'],
    result: { skipped: ['a', 'new/large'], warnings: warns('size cap') },
  });
  check('keeps a file that was past it at the save and has shrunk', {
    options,
    setup: `${large} large`,
    damage: 'echo small > large',
    stay: ['large'],
  });
  check('keeps one that is ignored and in the way', {
    options,
    setup: "echo '*.bin' > .gitignore",
    damage: `rm -r a dir; mkdir a; ${large} a/x.bin; ${large} dir`,
    stay: ['a', 'a/x.bin', 'dir', 'dir/b'],
    result: { skipped: ['a', 'dir'] },
  });

  test('is 100 MiB by default, and a save reports what it and FIFOs leave out', async () => {
    const cwd = repository();
    sh(cwd, 'dd if=/dev/null of=huge bs=1 seek=104857601 2>/dev/null; mkfifo pipe');
    expect(await save(cwd)).toMatchObject({ skipped: ['huge', 'pipe'], warnings: warns('104857600 bytes: huge') });
  });
});

test('unchanged files are not rewritten, nor one whose mode alone changed', async () => {
  const cwd = repository({ same: 'one', rewritten: 'two', script: 'three', edited: 'four' });
  await save(cwd);
  sh(cwd, 'printf two > rewritten; chmod +x script; echo x > edited; touch -t 200101010000 *');
  await restore(cwd);
  const years = ['same', 'rewritten', 'script', 'edited'].map((name) => statSync(join(cwd, name)).mtime.getFullYear());
  expect(years).toEqual([2001, 2001, 2001, new Date().getFullYear()]);
});

test('nothing is written or removed through a link that took the place of a folder or file', async () => {
  const outside = folder({ b: 'theirs', other: 'theirs' });
  const [cwd, untouched] = [repository({ a: 'one', hard: 'two', 'dir/b': 'three' }), tree(outside)];
  const saved = tree(cwd);
  await save(cwd);
  sh(cwd, 'rm -r a dir hard; ln -s "$OUT" dir; ln -s "$OUT/b" a; ln "$OUT/other" hard', {
    env: { ...gitEnv, OUT: outside },
  });
  expect(await call(cwd, { action: 'restore', label: 'saved', paths: ['dir/other'] })).toMatchObject({
    code: 'file-not-found',
  });
  await restore(cwd);
  expect([tree(cwd), tree(outside)]).toEqual([saved, untouched]);
});

test(".swarm and the loop's files are never saved or touched, even when tracked", async () => {
  const own = ['.swarm/plan.md', 'pkg/.swarm/plan.md', '.claude/dev-loop.local.md', '.claude/dev-loop/state'];
  const cwd = repository(Object.fromEntries([...own, '.claude/settings.json'].map((path) => [path, 'one'])));
  const { store } = await save(cwd);
  expect(sh(store, 'git ls-tree -r --name-only saved')).toBe('.claude/settings.json\n');
  sh(cwd, `echo two | tee ${own.join(' ')} .claude/settings.json .claude/dev-loop.new`);
  expect(await restore(cwd)).toMatchObject({ restored: ['.claude/settings.json'], removed: [] });
  expect(own.map((path) => read(cwd, path))).toEqual(own.map(() => 'two\n'));
});

test('a FIFO in the place of a saved file makes way, with a warning', async () => {
  const cwd = repository({ a: 'one' });
  await save(cwd);
  sh(cwd, 'rm a; mkfifo a other');
  expect(await restore(cwd)).toMatchObject({ restored: ['a'], removed: [], warnings: warns('FIFO') });
  expect(read(cwd, 'a')).toBe('one');
});

test('a file that is edited while a restore runs keeps that edit', async () => {
  const cwd = repository({ a: 'one', b: 'two' });
  await save(cwd);
  sh(cwd, 'echo damaged | tee a b; git add a');
  // The restore asks git about the index after it has made its plan and before it carries it out.
  const bin = folder({
    git: `#!/bin/sh\ncase "$*" in *diff-index*) echo typed just now > b;; esac\nexec ${Bun.which('git')} "$@"`,
  });
  chmodSync(join(bin, 'git'), 0o755);
  const result = await restore(cwd, 'saved', { env: { ...gitEnv, PATH: `${bin}:${process.env.PATH}` } });
  expect(result).toMatchObject({ restored: ['a'], skipped: ['b'] });
  expect(read(cwd, 'b')).toBe('typed just now\n');
});

test('folders nested past the limit are reported and left alone', async () => {
  const cwd = repository();
  await save(cwd, 'before');
  const deep = 'd/'.repeat(210);
  sh(cwd, `mkdir -p ${deep}; echo kept > ${deep}file`);
  expect((await save(cwd)).skipped).toEqual(['d/'.repeat(200) + 'd']);
  await restore(cwd, 'before');
  expect(read(cwd, `${deep}file`)).toBe('kept\n');
});

describe('for a user other than root', () => {
  const user = process.getuid!() === 0 ? 65534 : undefined;
  function project(setup: string) {
    const cwd = mkdtempSync(join(tmpdir(), 'swarm-user-'));
    const shell = (script: string) => sh(cwd, `${script}${user ? `; chown -R ${user}:${user} .` : ''}`);
    shell(`git init -q; ${setup}`);
    const as = async (action: string, label = 'saved') =>
      (await inWorker(cwd, { calls: [{ action, label }], user }))!.results[0];
    const remove = () => (sh(cwd, 'chmod -R u+rwx .'), rmSync(cwd, { recursive: true }));
    return { cwd, shell, as, [Symbol.dispose]: remove };
  }

  test('read-only folders are restored, emptied and removed', async () => {
    using made = project('mkdir fixed gone; echo one | tee fixed/a gone/a; chmod -R a-w fixed gone');
    const saved = tree(made.cwd);
    await made.as('save');
    made.shell(
      'chmod -R u+w fixed gone; rm -r gone; mkdir new; echo two | tee fixed/a fixed/b new/a; chmod -R a-w fixed new',
    );
    const damaged = tree(made.cwd);
    const { undoLabel } = await made.as('restore');
    expect(tree(made.cwd)).toEqual(saved);
    await made.as('restore', undoLabel);
    expect(tree(made.cwd)).toEqual(damaged);
  });

  test('what cannot be read is reported, and never overwritten or removed', async () => {
    using made = project('mkdir closed; echo one | tee a closed/b sealed; chmod 0 closed sealed');
    expect((await made.as('save')).skipped).toEqual(['closed', 'sealed']);
    made.shell('chmod 700 closed sealed; echo two > a; chmod 200 a');
    expect(await made.as('restore')).toMatchObject({ success: true, restored: [], removed: [], skipped: ['a'] });
  });

  test.skipIf(!user)('a restore by root leaves them their own files', async () => {
    using made = project('mkdir dir; echo one | tee a dir/key; chmod 600 dir/key');
    const env = { ...gitEnv, GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'safe.directory', GIT_CONFIG_VALUE_0: made.cwd };
    await save(made.cwd, 'saved', { env });
    sh(made.cwd, 'echo two > a; rm -r dir');
    await restore(made.cwd, 'saved', { env });
    expect(['a', 'dir', 'dir/key'].map((path) => statSync(join(made.cwd, path)).uid)).toEqual([user, user, user]);
  });
});
