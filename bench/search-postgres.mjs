// Four processes load 50 repositories into one PostgreSQL while a fifth queries. Then HNSW's recall.
// Vectors are hashed bags of words from a local endpoint: a real model would take an hour here.
import assert from 'node:assert';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { close, index, search } from '@swarm/native';
import { startPostgres } from '../scripts/postgres.mjs';
import { median, report, scratch } from './measure.mjs';
import { QUESTIONS, copyPython, django, must } from './search/shared.mjs';

const [REPOSITORIES, LOADERS, DIMENSIONS] = [50, 4, 128];
const PARTS = [
  'core',
  'utils',
  'template',
  'forms',
  'views',
  'contrib/auth',
  'contrib/sessions',
  'db/migrations',
  'http',
  'middleware',
];

/** @param {string} text */
function vectorOf(text) {
  const vector = Array.from({ length: DIMENSIONS }, () => 0);
  for (const word of new Set(text.toLowerCase().match(/[a-z]{3,}/g))) {
    let hash = 7;
    for (const letter of word) hash = Math.imul(hash ^ letter.charCodeAt(0), 0x01000193) >>> 0;
    for (const shift of [0, 8, 16])
      vector[(hash >>> shift) % DIMENSIONS] += ((hash >>> (shift + 7)) & 1 ? 1 : -1) * (1 + (hash % 97) / 97);
  }
  return vector;
}

if (process.send) {
  for (const options of JSON.parse(process.argv[2])) await must(index({ action: 'embed' }, options));
} else {
  const [postgres, folder] = [await startPostgres(), scratch()];
  const endpoint = createServer(async (request, response) => {
    const { input } = /** @type {{ input: string[] }} */ (await json(request));
    response.end(JSON.stringify({ data: input.map((text) => ({ embedding: vectorOf(text) })) }));
  }).listen(0, '127.0.0.1');
  try {
    await once(endpoint, 'listening');
    const { port } = /** @type {import('node:net').AddressInfo} */ (endpoint.address());
    const settings = { databaseUrl: postgres.url, embeddingUrl: `http://127.0.0.1:${port}` };
    /** @type {(repository: string, part: string) => typeof settings & { cwd: string, repository: string }} */
    const made = (repository, part) => ({
      ...settings,
      repository,
      cwd: copyPython(join(django(), part), join(folder, repository)),
    });
    const whole = made('whole', '.');
    await must(index({ action: 'embed' }, whole));
    await underLoad(
      whole,
      Array.from({ length: REPOSITORIES }, (_, n) => made(`r${n}`, PARTS[n % PARTS.length])),
    );
    recall(postgres.sql);
  } finally {
    await close();
    endpoint.close();
    postgres.stop();
  }
}

/**
 * @param {import('@swarm/native').SearchOptions} whole
 * @param {object[]} repositories
 */
async function underLoad(whole, repositories) {
  /** @type {(n: number, spanned?: string[]) => Promise<number>} */
  const ask = async (n, spanned) =>
    (await must(search({ query: QUESTIONS[n % QUESTIONS.length][0], repositories: spanned }, whole))).trace.elapsed_ms;
  /** @type {(what: string, times: number[]) => void} */
  const summarize = (what, times) => {
    report(`${what}, median of ${times.length}`, median(times), 'ms');
    report(`${what}, 95th percentile`, times.toSorted((a, b) => a - b)[Math.floor(times.length * 0.95)], 'ms');
  };
  const started = performance.now();
  const state = { isLoading: true };
  const loaders = Array.from({ length: LOADERS }, (_, loader) => {
    const share = repositories.filter((_repository, n) => n % LOADERS === loader);
    return once(fork(process.argv[1], [JSON.stringify(share)]), 'exit');
  });
  const loaded = Promise.all(loaders).finally(() => (state.isLoading = false));
  const [one, all] = /** @type {number[][]} */ ([[], []]);
  while (state.isLoading) {
    one.push(await ask(one.length));
    if (one.length % 4 === 0) all.push(await ask(all.length, ['*']));
  }
  assert((await loaded).every(([code]) => code === 0));
  report(`Loading ${REPOSITORIES} repositories`, (performance.now() - started) / 1000, 's');
  summarize('One repository, during the load', one);
  summarize('All repositories, during the load', all);
  for (const spanned of [undefined, ['*']]) {
    const times = [];
    for (let n = 0; n < 20; n++) times.push(await ask(n, spanned));
    summarize(`${spanned ? 'All repositories' : 'One repository'}, afterwards`, times);
  }
}

/**
 * The statement that a search sends, by HNSW and by a scan.
 * @param {(statement: string) => string} sql
 */
function recall(sql) {
  const shares = QUESTIONS.map(([query]) => {
    const nearest = `SELECT id FROM whole.codebase_embeddings WHERE passage IS NOT NULL
      ORDER BY embedding_vector <=> '${JSON.stringify(vectorOf(query))}' LIMIT 100`;
    const byIndex = 'SET enable_seqscan = off; SET hnsw.ef_search = 200;';
    assert(sql(`${byIndex} EXPLAIN ${nearest}`).includes('hnsw'));
    const found = new Set(sql(`${byIndex} ${nearest}`).split('\n'));
    return (
      sql(`SET enable_indexscan = off; ${nearest}`)
        .split('\n')
        .filter((id) => found.has(id)).length / 100
    );
  });
  report('Recall of the nearest 100, against exact search', shares.reduce((a, b) => a + b) / shares.length, '');
}
