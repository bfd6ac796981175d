// 100,000 files: copies of Django, each under its own package name. A refresh beside one stat pass, queries, and memory.
// Give a folder to keep the files and the index for another run.
import assert from 'node:assert';
import { execFileSync } from 'node:child_process';
import { appendFileSync, existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { index, search } from '@swarm/native';
import { median, race, report, scratch, time } from './measure.mjs';
import { QUESTIONS, copyPython, django, must } from './search/shared.mjs';

const COPIES = 114;
const cwd = process.argv[2] ?? scratch();
if (!existsSync(join(cwd, 'p0'))) {
  for (let copy = 0; copy < COPIES; copy++)
    copyPython(django(), join(cwd, `p${copy}`), (text) => text.replaceAll('django', `p${copy}`));
}
const peak = () => process.resourceUsage().maxRSS / 1024;

const isFirst = !existsSync(join(cwd, '.swarm'));
const buildMs = await time(async () =>
  assert((await must(index({ action: 'update' }, { cwd }))).total_files >= 100_000),
);
if (isFirst) report('First index', buildMs / 1000, 's');
report('Size of the index', statSync(join(cwd, '.swarm/index.db')).size / 2 ** 30, 'GiB');

let marker = '';
const times = await race(
  {
    stat: () =>
      execFileSync('find', ['.', '-path', './.swarm', '-prune', '-o', '-type', 'f', '-size', '+1G', '-print'], { cwd }),
    unchanged: () => must(search({ query: 'QuerySet' }, { cwd })),
    edited: async () =>
      assert.equal((await must(search({ query: marker }, { cwd }))).results[0].identifier, `p7/shortcuts.py#${marker}`),
  },
  {
    rounds: 5,
    async before(side) {
      if (side !== 'edited') return;
      marker = `added_at_${Date.now()}`;
      appendFileSync(join(cwd, 'p7/shortcuts.py'), `\ndef ${marker}():\n    pass\n`);
      // A file as young as the clock's tick is read once more by the next call.
      await new Promise((resolve) => setTimeout(resolve, 50));
    },
  },
);
report('One stat pass by find', times.stat, 'ms');
report('A search with nothing changed', times.unchanged, 'ms');
report('A search after one edit', times.edited, 'ms');
report('After one edit, in stat passes', times.edited / times.stat, 'x', { atMost: 1.5 });

const queryMs = [];
for (const [query, ending] of QUESTIONS) {
  const { results, trace } = await must(search({ query }, { cwd }));
  // Each file has 113 twins, so the ten results are one file: the best, or none of them right.
  queryMs.push({ ms: trace.elapsed_ms, isRight: results[0].file_path.endsWith(ending) });
}
assert(queryMs.filter(({ isRight }) => isRight).length > QUESTIONS.length / 2);
report('Query, median', median(queryMs.map(({ ms }) => ms)), 'ms');
report('Query, slowest', Math.max(...queryMs.map(({ ms }) => ms)), 'ms', { atMost: 50 });
report(`Peak memory of the process${isFirst ? ', with the first index' : ''}`, peak(), 'MiB', { atMost: 1024 });
