// .swarm/checkpoints.json, which the opencode-swarm plugin reads and writes too.
import { expect, test } from 'bun:test';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { folder, gitEnv, repository, write } from '../support/index.ts';
import { call, drop, gitFiles, labels, read, restore, save, sh, tree } from './support.ts';

const MIRROR = '.swarm/checkpoints.json';
const mirror = (cwd: string) => JSON.parse(read(cwd, MIRROR));
const mirrored = (cwd: string) => mirror(cwd).checkpoints.map(({ label }) => label);
const theirs = { label: 'theirs', sha: '', timestamp: '2020-01-01T00:00:00.000Z', filesChanged: 2, note: 'kept' };

test('follows saves, evictions and deletions, from whichever folder they came', async () => {
  const cwd = repository({ 'web/a': '' });
  const { sha } = await save(cwd, 'one');
  expect(mirror(cwd)).toMatchObject({
    version: 1,
    checkpoints: [{ label: 'one', sha, timestamp: expect.any(String) }],
  });
  await save(cwd, 'two');
  await save(cwd, 'three', { retention: 2 });
  expect(mirrored(cwd)).toEqual(['two', 'three']);
  expect(JSON.parse(read(cwd, '.swarm/events.jsonl'))).toMatchObject({ evicted_labels: ['one'], remaining_count: 2 });
  await drop(join(cwd, 'web'), 'two');
  expect([await labels(cwd), mirrored(cwd)]).toEqual([['three'], ['three']]);
});

const forms = {
  'an object': JSON.stringify({ version: 1, checkpoints: [theirs] }),
  'a bare array': JSON.stringify([theirs]),
  'text with a BOM and CRLF': `\ufeff${JSON.stringify([theirs], null, 2).replaceAll('\n', '\r\n')}\r\n`,
  'UTF-16': Buffer.from(`\ufeff${JSON.stringify([theirs])}`, 'utf16le'),
};
for (const [form, content] of Object.entries(forms)) {
  test(`keeps what others wrote in ${form}`, async () => {
    const cwd = write(repository(), { [MIRROR]: content });
    await save(cwd, 'one');
    await save(cwd, 'two', { retention: 1 });
    expect(mirror(cwd)).toMatchObject({ version: 1, checkpoints: [theirs, { label: 'two' }] });
    expect(await labels(cwd)).toEqual(['two', 'theirs']);
  });
}

test("another's entry holds its label until it is deleted, and without a commit restores nothing", async () => {
  const entries = [
    theirs,
    { ...theirs, label: 'option', sha: '--all' },
    { ...theirs, label: 'lost', sha: 'f'.repeat(40) },
    7,
  ];
  const cwd = write(repository({ a: 'one' }), { [MIRROR]: JSON.stringify(entries), a: 'edited' });
  expect(await call(cwd, { action: 'save', label: 'theirs' })).toMatchObject({ code: 'duplicate-label' });
  for (const label of ['theirs', 'option', 'lost']) {
    expect(await call(cwd, { action: 'restore', label })).toMatchObject({
      success: false,
      error: expect.stringContaining('has no files'),
    });
  }
  await drop(cwd, 'theirs');
  expect([read(cwd, 'a'), mirror(cwd).checkpoints]).toEqual(['edited', [7, entries[1], entries[2]]]);
});

test('is rebuilt when it is corrupt, and the corrupt text is kept beside it', async () => {
  const cwd = repository();
  await save(cwd);
  for (const corrupt of ['{ broken', '', '{"version":1}', '\0\0\0\0', '['.repeat(100_000)]) {
    write(cwd, { [MIRROR]: corrupt });
    expect([await labels(cwd), mirrored(cwd), read(cwd, `${MIRROR}.corrupt`)]).toEqual([['saved'], ['saved'], corrupt]);
  }
  write(cwd, { [MIRROR]: '{"checkpoints":[],}' });
  expect((await save(cwd, 'later')).warnings).toEqual([expect.stringMatching(/trailing comma.*json\.corrupt/)]);
});

test('that cannot be written is a warning, and is not written through a link', async () => {
  const outside = folder();
  for (const obstacle of ['touch .swarm', 'ln -s "$OUT" .swarm', `mkdir .swarm; mkfifo ${MIRROR}`]) {
    const cwd = repository();
    sh(cwd, obstacle, { env: { ...gitEnv, OUT: outside } });
    expect((await save(cwd)).warnings).toEqual([expect.stringContaining('out of date')]);
  }
  expect(readdirSync(outside)).toEqual([]);
});

test("an entry that names the user's commit restores it as git would, and removes nothing untracked", async () => {
  const cwd = repository({
    a: 'one\n',
    'dir/b': 'two\n',
    key: 'k\n',
    blocked: '',
    'x.bat': 'x\n',
    '.gitattributes': '*.bat eol=crlf',
  });
  const sha = sh(cwd, 'git rev-parse HEAD').trim();
  sh(
    cwd,
    `echo later > a; git rm -rq dir x.bat blocked; mkdir new; touch new/tracked; git add -A; git commit -qm later
    mkdir empty blocked; touch untracked blocked/untracked; echo later > key; chmod 600 key`,
  );
  write(cwd, { [MIRROR]: JSON.stringify([{ ...theirs, sha }]) });
  const [before, git] = [tree(cwd), gitFiles(cwd)];

  const result = await restore(cwd, 'theirs');
  expect(result).toMatchObject({
    sha,
    restored: ['a', 'dir/b', 'key', 'x.bat'],
    removed: ['new/tracked'],
    skipped: ['blocked'],
  });
  expect([read(cwd, 'a'), read(cwd, 'x.bat'), statSync(join(cwd, 'key')).mode & 0o777]).toEqual([
    'one\n',
    'x\r\n',
    0o600,
  ]);
  expect(Object.keys(tree(cwd))).toEqual(expect.arrayContaining(['empty', 'untracked', 'blocked/untracked']));
  await restore(cwd, result.undoLabel);
  expect([tree(cwd), gitFiles(cwd)]).toEqual([before, git]);
});
