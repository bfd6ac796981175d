// A first index of Django and queries on it, beside semble.
import assert from 'node:assert';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { index, search } from '@swarm/native';
import { median, report, scratch, time } from './measure.mjs';
import { QUESTIONS, copyPython, django, must, semble } from './search/shared.mjs';

const cwd = copyPython(django(), join(scratch(), 'django'));
const asked = Array.from({ length: 10 }, () => QUESTIONS).flat();

/** @type {(files: string[][]) => void} */
const check = (files) =>
  assert(files.filter((found, n) => found.some((file) => file.endsWith(asked[n][1]))).length >= asked.length * 0.75);

const [ours, theirs] = /** @type {number[][]} */ ([[], []]);
let peerQueries = /** @type {number[]} */ ([]);
for (let round = 0; round < 3; round++) {
  rmSync(join(cwd, '.swarm'), { recursive: true, force: true });
  const peer = semble(
    cwd,
    asked.map(([query]) => query),
    10,
  );
  check(peer.files);
  theirs.push(peer.indexMs);
  peerQueries = peer.queryMs;
  ours.push(await time(() => must(index({ action: 'update' }, { cwd }))));
}
report('First index of Django: semble', median(theirs), 'ms');
report('First index of Django: ours', median(ours), 'ms');
report('First index: times faster', median(theirs) / median(ours), 'x', { atLeast: 10 });

const answers = [];
for (const [query] of asked) {
  const start = performance.now();
  answers.push({ ...(await must(search({ query }, { cwd }))), callMs: performance.now() - start });
}
check(answers.map(({ results }) => results.map((hit) => hit.file_path)));
const queryMs = median(answers.map(({ trace }) => trace.elapsed_ms));
report('Query: semble', median(peerQueries), 'ms');
report('Query: ours', queryMs, 'ms', { atMost: 2 });
report('Query: ours over semble', queryMs / median(peerQueries), 'x', { atMost: 1 });
report('Opening the index and checking for changed files', median(answers.map(({ trace }) => trace.refresh_ms)), 'ms');
report('The whole call', median(answers.map(({ callMs }) => callMs)), 'ms');
