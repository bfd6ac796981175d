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

/** @type {Record<'ours' | 'theirs' | 'query' | 'peerQuery' | 'refresh' | 'call', number[]>} */
const times = { ours: [], theirs: [], query: [], peerQuery: [], refresh: [], call: [] };
for (let round = 0; round < 5; round++) {
  rmSync(join(cwd, '.swarm'), { recursive: true, force: true });
  const peer = semble(
    cwd,
    asked.map(([query]) => query),
    10,
  );
  check(peer.files);
  times.theirs.push(peer.indexMs);
  times.peerQuery.push(...peer.queryMs);

  times.ours.push(await time(() => must(index({ action: 'update' }, { cwd }))));
  const files = [];
  for (const [query] of asked) {
    const start = performance.now();
    const { results, trace } = await must(search({ query }, { cwd }));
    times.call.push(performance.now() - start);
    times.query.push(trace.elapsed_ms);
    times.refresh.push(trace.refresh_ms);
    files.push(results.map((hit) => hit.file_path));
  }
  check(files);
}
report('First index of Django: semble', median(times.theirs), 'ms');
report('First index of Django: ours', median(times.ours), 'ms');
report('First index: times faster', median(times.theirs) / median(times.ours), 'x', { atLeast: 10 });
report('Query: semble', median(times.peerQuery), 'ms');
report('Query: ours', median(times.query), 'ms', { atMost: 2 });
report('Query: ours over semble', median(times.query) / median(times.peerQuery), 'x', { atMost: 1 });
report('Opening the index and checking for changed files', median(times.refresh), 'ms');
report('The whole call', median(times.call), 'ms');
