// The mirror and the event log as version 1 wrote them. The plugin reads both, so a later release
// must go on from them, and write every field that they have.
import { expect, test } from 'bun:test';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { repository } from '../support/index.ts';
import { labels, read, save } from './support.ts';

const SAMPLE = join(import.meta.dir, 'mirror-v1');
const typesOf = (fields: object) => Object.fromEntries(Object.entries(fields).map(([name, v]) => [name, typeof v]));

async function afterAnEviction() {
  const cwd = repository();
  cpSync(SAMPLE, join(cwd, '.swarm'), { recursive: true });
  await save(cwd, 'older', { retention: 1 });
  expect(await save(cwd, 'newer', { retention: 1 })).toMatchObject({ evicted: ['older'] });
  return cwd;
}

test('a mirror is known as ours, and is written again with the same fields', async () => {
  const cwd = await afterAnEviction();
  const [before, now] = [read(SAMPLE, 'checkpoints.json'), read(cwd, '.swarm/checkpoints.json')].map((text) =>
    JSON.parse(text),
  );
  // An entry that was taken for another's would still be listed, though no store holds it.
  expect(await labels(cwd)).toEqual(['newer']);
  expect(await Bun.file(join(cwd, '.swarm/checkpoints.json.corrupt')).exists()).toBe(false);
  expect(typesOf(now)).toMatchObject(typesOf(before));
  expect(typesOf(now.checkpoints[0])).toMatchObject(typesOf(before.checkpoints[0]));
});

test('an event log is added to, with the same fields', async () => {
  const [before, now] = [read(SAMPLE, 'events.jsonl'), read(await afterAnEviction(), '.swarm/events.jsonl')];
  expect(now).toStartWith(before);
  const [earlier, added] = [JSON.parse(before), JSON.parse(now.slice(before.length))];
  expect(added).toMatchObject({ event: earlier.event, evicted_labels: ['older'] });
  expect(typesOf(added)).toMatchObject(typesOf(earlier));
});
