// The small files that 0.1.0 leaves beside its index. formats.test.ts has the index, feedback and runs.
import { expect, test } from 'bun:test';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { project } from './support.ts';

const sample = (name: string) => readFileSync(join(import.meta.dir, 'samples', name), 'utf8');
const code = { 'a.ts': 'export const a = 1;\n' };

test.each([
  ['holds while it is fresh', 0, { code: 'rate-limited' }],
  ['is over after five minutes', 301, { success: true }],
])('a cooldown of 0.1.0 %s', async (_, seconds, expected) => {
  const began = new Date(Date.now() - seconds * 1000).toISOString().slice(0, 19);
  const cooldowns = sample('pipeline_guard-0.1.0.json').replace(/\d{4}-[\dT:-]+/, began);
  const { attempt } = project({ ...code, '.swarm/pipeline_guard.json': cooldowns });
  expect(await attempt('pipeline_extract')).toMatchObject(expected);
});

test("a lock that 0.1.0 left behind is not taken for the gem's, which would hold for an hour", async () => {
  const { attempt } = project({ ...code, '.swarm/extraction.lock': sample('extraction-0.1.0.lock') });
  expect(await attempt('index', { action: 'rebuild' })).toMatchObject({ success: true, total_files: 1 });
});

test('a query set that 0.1.0 saved is scored', async () => {
  const { must } = project({ 'queries.json': sample('queries-0.1.0.json') });
  const { results } = await must('evaluate', { queries: 'queries.json' }, { retriever: () => ['a.ts'] });
  expect(results).toMatchObject([{ query: 'where is a', tags: ['gap'], scores: { mrr: 1 } }]);
});
