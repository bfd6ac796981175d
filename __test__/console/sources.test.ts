// Tier 3 on other sources than the suite's, and on none.
import { beforeAll, expect, test } from 'bun:test';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { write } from '../support/index.ts';
import { type Console, describeWithRails, failure, Shop } from './support.ts';

const ago = (minutes: number) => new Date(Date.now() - minutes * 60_000).toISOString();
const started = (minutes: number) =>
  `Started GET "/reset/MARKER" for ::1 at ${ago(minutes).slice(0, 19).replace('T', ' ')} +0000`;

describeWithRails('sources', () => {
  const shop = new Shop();
  let rails: Console;
  const useCache = (store: string) => rails.ask('eval', { code: `Rails.cache = ${store}; nil` });
  const fillCache = () =>
    rails.ask('eval', { code: '%w[views/a views/b counts/a].each { |key| Rails.cache.write(key, 1) }' });

  beforeAll(async () => {
    await shop.start();
    const env = { SHOP_WITHOUT_SIDEKIQ: '1', SHOP_CACHE: 'null_store', SHOP_CABLE: 'async', REDIS_URL: '' };
    rails = await shop.connect({ log_file: 'log/requests.log' }, { env });
  });

  test.each([
    ['slow_endpoints', 'set request_log_model or log_file'],
    ['error_rates', 'set request_log_model or log_file'],
    ['throughput', 'set request_log_model or log_file'],
    ['job_queues', 'Sidekiq, Solid Queue or GoodJob'],
    ['job_failures', 'Sidekiq, Solid Queue or GoodJob'],
    ['job_schedule', 'Sidekiq, Solid Queue or GoodJob'],
    ['redis_info', 'set REDIS_URL'],
    ['cache_stats', 'set config.cache_store'],
  ])('%s without its source says what to configure', async (tool, words) => {
    expect(await rails.call(tool)).toMatchObject(failure('not-configured', words));
  });

  test('a bare date stands for its whole day', async () => {
    shop.sql(`UPDATE orders SET created_at = '2030-05-06 17:30:00' WHERE id = 5`);
    const day = '2030-05-06';
    const conditions = [day, [day], { op: 'BETWEEN', value: [day, day] }, { op: '>', value: day }];
    const counts = [];
    for (const created_at of conditions)
      counts.push((await rails.ask('count', { model: 'Order', scope: { created_at } })).count);
    expect(counts).toEqual([1, 1, 1, 0]);
  });

  test('a secret that is spelt like a column leaves the name of that column alone', async () => {
    shop.sql(`UPDATE users SET api_token = 'user_id' WHERE id = 2`);
    const { record } = await rails.ask('data_snapshot', { model: 'Order', id: 4, associations: ['user'] });
    expect(record).toMatchObject({ user_id: 2, user: { api_token: '[REDACTED]' } });
  });

  test('channel_status gives no count of streams that it cannot see', async () => {
    const status = await rails.ask('channel_status');
    expect(status).toMatchObject({
      adapter: 'async',
      channels: [{ name: 'OrdersChannel' }],
      note: expect.stringContaining('redis'),
    });
    expect(status).not.toHaveProperty('streams');
  });

  const plain = [
    started(5),
    'Processing by Admin::OrdersController#show as HTML',
    'Completed 500 Internal Server Error in 12ms (ActiveRecord: 1.0ms)',
  ];
  test.each([
    ['plain', plain.join('\n')],
    [
      'with CRLF, a BOM and damaged bytes',
      Buffer.concat([Buffer.from(`\ufeff${plain.join('\r\n')}\r\nCompleted `), Buffer.from([0xff])]),
    ],
    [
      'tagged, with requests that overlap',
      [
        `[a] ${plain[0]}`,
        `[b] ${started(90)}`,
        '[b] Processing by OldController#show as HTML',
        `[a] ${plain[1]}`,
        '[b] Completed 200 OK in 99ms',
        `[a] ${plain[2]}`,
      ]
        .map((line) => `I, [${ago(5).slice(0, -1)} #7]  INFO -- : ${line}`)
        .join('\n'),
    ],
    [
      'of Lograge',
      `I, [${ago(5)} #7]  INFO -- : method=GET path=/MARKER controller=Admin::OrdersController action=show status=500 duration=12.0`,
    ],
    [
      'of Lograge, as JSON',
      JSON.stringify({
        controller: 'Admin::OrdersController',
        action: 'show',
        status: 500,
        duration: 12,
        '@timestamp': ago(5),
      }),
    ],
    ['longer than the first window', `${plain.join('\n')}\n${'noise\n'.repeat(300_000)}`],
  ])('a log: %s', async (_, log) => {
    write(shop.root, { 'log/requests.log': log });
    expect(await rails.ask('slow_endpoints')).toMatchObject({
      endpoints: [{ endpoint: 'Admin::OrdersController#show', avg_ms: 12 }],
      truncated: false,
    });
    expect(await rails.ask('error_rates')).toMatchObject({ requests: 1, error_rate: 1 });
  });

  test('a log without requests is no source, and one too long to read says so', async () => {
    write(shop.root, { 'log/requests.log': 'noise\n' });
    expect(await rails.call('throughput')).toMatchObject(failure('not-configured', 'holds no request'));
    write(shop.root, { 'log/requests.log': `${`${'noise'.repeat(1000)}\n`.repeat(7000)}${plain.join('\n')}` });
    expect(await rails.ask('throughput')).toMatchObject({ requests: 1, truncated: true });
    rmSync(join(shop.root, 'log/requests.log'));
  });

  test.each([
    ['memory', 'ActiveSupport::Cache::MemoryStore.new'],
    ['file', 'ActiveSupport::Cache::FileStore.new("tmp/cache")'],
  ])('cache_stats on a %s store', async (store, code) => {
    await useCache(code);
    await fillCache();
    expect(await rails.ask('cache_stats')).toMatchObject({ store, entries: 3 });
    expect(await rails.ask('cache_stats', { namespace: 'views' })).toMatchObject({ entries: 2 });
  });

  test("cache_stats on Solid Cache's table, and a backend found by its tables", async () => {
    shop.ruby('load "db/gem_tables.rb"');
    await useCache('(module SolidCache; Store = Class.new(ActiveSupport::Cache::Store); end).new');
    expect(await rails.ask('cache_stats')).toMatchObject({ store: 'solid_cache', entries: 3, bytes: 300 });
    expect(await rails.ask('cache_stats', { namespace: 'views' })).toMatchObject({ entries: 2, bytes: 200 });
    expect(await rails.ask('job_queues')).toMatchObject({
      backend: 'solid_queue',
      queues: [{ paused: true }, { paused: false }],
    });
  });

  test.each([
    ['AS SELECT * FROM cards', ['number']],
    ['AS SELECT id, brand FROM cards', []],
    ['AS SELECT id, number AS brand FROM cards', ['brand']],
    ['AS SELECT id, number brand FROM cards', ['brand']],
    ['AS SELECT id, brand, brand || number AS user_id FROM cards', ['user_id']],
    ['AS SELECT id, handle AS plan FROM logins', ['plan']],
    ['(id, brand) AS SELECT id, number FROM cards', ['id', 'brand']],
    ['AS SELECT id, brand FROM cards UNION SELECT id, number FROM cards', ['id', 'brand']],
    ['AS SELECT brand FROM (SELECT number AS brand FROM cards)', ['brand']],
  ])('a view %s, made after the boot, has %j redacted', async (definition, redacted) => {
    shop.sql(`DROP VIEW IF EXISTS later; CREATE VIEW later ${definition}`);
    const { columns, rows } = await rails.ask('sql', { sql: 'SELECT * FROM later' });
    expect(columns.filter((_, index) => rows[0][index] === '[REDACTED]')).toEqual(redacted);
  });
});
