// Locks, cooldowns, diagnosis, feedback and the MCP server.
import { expect, test } from 'bun:test';
import { appendFileSync, existsSync, readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { write } from '../support/index.ts';
import { connectMcp } from '../support/mcp.ts';
import { project, shop } from './support.ts';

const TOOLS = `lookup search dependencies dependents structure graph_analysis pagerank framework recent_changes reload
  codebase_retrieve pipeline_extract pipeline_embed pipeline_status pipeline_diagnose pipeline_repair retrieval_rate
  retrieval_report_gap retrieval_explain retrieval_suggest`.split(/\s+/);

test('MCP lists the twenty tools before it indexes, and a cooldown survives a restart', async () => {
  const { cwd } = project(shop);
  {
    await using mcp = await connectMcp(cwd);
    expect((await mcp.client.listTools()).tools.map((tool) => tool.name)).toEqual(expect.arrayContaining(TOOLS));
    expect(await mcp.call('pipeline_status')).toMatchObject({
      status: 'not_extracted',
      extracted_at: null,
      total_units: 0,
      staleness_seconds: null,
    });
    expect(existsSync(join(cwd, '.swarm'))).toBe(false);
    expect(await mcp.call('pipeline_extract')).toMatchObject({ status: 'ok', total_units: 10 });
  }
  await using mcp = await connectMcp(cwd);
  expect(await mcp.call('pipeline_extract')).toMatchObject({
    code: 'rate-limited',
    retry_after_seconds: expect.any(Number),
  });
  expect((await mcp.call('pipeline_extract', { incremental: true })).success).toBe(true);
  await mcp.call('pipeline_repair', { action: 'reset_cooldowns' });
  expect((await mcp.call('pipeline_extract')).success).toBe(true);
  expect(await mcp.call('reload')).toMatchObject({ reloaded: true, total_units: 10 });
});

test('a cooldown ends after 300 seconds, and a failed run starts none', async () => {
  const ago = (seconds: number) => ({
    '.swarm/pipeline_guard.json': JSON.stringify({ extraction: new Date(Date.now() - seconds * 1000) }),
  });
  expect((await project(ago(10)).attempt('pipeline_extract')).code).toBe('rate-limited');
  expect((await project(ago(301)).attempt('pipeline_extract')).success).toBe(true);
  const { attempt } = project(shop, { embeddingUrl: 'nonsense' });
  expect([(await attempt('pipeline_embed')).code, (await attempt('pipeline_embed')).code]).toEqual([
    'invalid-argument',
    'invalid-argument',
  ]);
});

test("the gem's lock stops a run for an hour, and stops no reader", async () => {
  const { cwd, must, attempt, files } = project(shop);
  await must('index');
  const lock = { '.swarm/extraction.lock': '{"pid":1,"locked_at":"2026-01-01T00:00:00Z","name":"extraction"}' };
  write(cwd, { ...lock, 'src/cart.ts': 'export function basketSum() {}' });
  expect((await attempt('index')).code).toBe('locked');
  expect([await files('checkoutTotal'), await files('basketSum'), await files('leftover')]).toEqual([
    [],
    ['src/cart.ts'],
    ['src/unused.ts'],
  ]);
  expect(await must('lookup', { identifier: 'src/cart.ts#basketSum' })).toMatchObject({
    warning: expect.stringContaining('in memory'),
  });

  const longAgo = new Date(Date.now() - 3700_000);
  utimesSync(join(cwd, '.swarm/extraction.lock'), longAgo, longAgo);
  expect((await must('index')).updated).toBe(1);
  write(cwd, lock);
  expect((await must('pipeline_repair', { action: 'clear_locks' })).cleared).toEqual(['extraction.lock']);
  await must('index');
});

test.each([
  ['Net::ReadTimeout', '', 'transient timeout'],
  ['Net::HTTPBadResponse', '', 'transient network'],
  ['RuntimeError', 'HTTP 429', 'transient rate_limit'],
  ['CircuitOpenError', '', 'transient circuit_open'],
  ['SQLite3::BusyException', '', 'transient resource_contention'],
  ['NoMethodError', 'undefined method for Timeout', 'permanent code_error'],
  ['Errno::ENOENT', '', 'permanent missing_file'],
  ['JSON::ParserError', '', 'permanent corrupt_data'],
  ['ConfigurationError', '', 'permanent configuration'],
  ['ExtractionError', '', 'permanent extraction_failure'],
  ['RuntimeError', 'row 14290', 'unknown unclassified'],
  ['locked', 'another run', 'transient resource_contention'],
  ['embedding-failed', 'the endpoint cannot be reached', 'transient network'],
  ['newer-format', '', 'permanent configuration'],
])('%s "%s" is %s', async (error_class, error_message, expected) => {
  const { severity, category } = await project({}).must('pipeline_diagnose', { error_class, error_message });
  expect(`${severity} ${category}`).toBe(expected);
});

test('feedback shows what fails repeatedly, and its gaps are a query set', async () => {
  const { must, attempt } = project(shop);
  expect(await must('retrieval_explain')).toMatchObject({ total_ratings: 0, average_score: null });
  for (const [query, score] of [
    ['Payment of tax tax', 1],
    ['payment of refunds', '2'],
    ['refunds', 3],
  ])
    await must('retrieval_rate', { query, score });
  for (const [query, missing_unit] of [
    ['sign', 'src/crypto/sign.ts'],
    ['seal', 'src/crypto/sign.ts'],
    ['seal', 'Gone'],
  ])
    await must('retrieval_report_gap', { query, missing_unit, unit_type: 'file' });
  for (const score of [0, 6, 2.5])
    expect((await attempt('retrieval_rate', { query: 'q', score })).code).toBe('invalid-argument');
  expect(await must('retrieval_explain')).toMatchObject({ total_ratings: 3, average_score: 2, total_gaps: 3 });
  expect((await must('retrieval_suggest')).issues).toEqual([
    { type: 'repeated_low_scores', pattern: 'payment', count: 2 },
    { type: 'frequently_missing', unit: 'src/crypto/sign.ts', count: 2 },
  ]);
  expect((await must('evaluate', { from_gaps: true })).aggregates).toMatchObject({ total_queries: 2, mean_mrr: 0.5 });
});

test('a torn line of feedback hides neither those before it nor those after', async () => {
  const { cwd, must } = project({});
  const file = join(cwd, '.swarm/feedback.jsonl');
  await must('retrieval_rate', { query: 'two\nlines', score: 5 });
  appendFileSync(file, Buffer.from('{"type":"rating","query":"é').subarray(0, -1));
  await Promise.all(Array.from({ length: 20 }, () => must('retrieval_rate', { query: 'q', score: 5 })));
  expect(await must('retrieval_explain')).toMatchObject({ total_ratings: 21, unreadable_lines: 1 });
  expect(JSON.parse(readFileSync(file, 'utf8').split('\n')[0])).toMatchObject({
    type: 'rating',
    query: 'two\nlines',
    timestamp: expect.any(String),
  });
});

test('codebase_retrieve is one text within the budget', async () => {
  const { must } = project({
    ...shop,
    'src/long.ts': `export function sessionLog() {\n${'  log("session");\n'.repeat(300)}}\n`,
  });
  for (const budget of [60, 300, 2000]) {
    const { context, sources, trace } = await must('codebase_retrieve', { query: 'session log', budget });
    expect(context).toStartWith(`## ${sources[0].identifier}`);
    expect(trace.tokens_used).toBe(Math.ceil(context.length / 3.5));
    expect(trace.tokens_used).toBeLessThanOrEqual(budget);
  }
});
