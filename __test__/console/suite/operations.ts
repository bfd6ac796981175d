// Tier 3.
import { expect, test } from 'bun:test';
import { mustRun } from '../../support/index.ts';
import { failure, stop, until } from '../support.ts';
import type { Suite } from './index.ts';

const MASK = '[REDACTED]';

export const operations: Suite = (shop, rails) => {
  const redis = (...words: string[]) => mustRun('.', [...shop.redis, ...words]).trim();

  test('the request tools read the log that Rails wrote', async () => {
    const { endpoints, source } = await rails.ask('slow_endpoints');
    expect(source).toBe('log/development.log');
    const counts = Object.fromEntries(endpoints.map(({ endpoint, count }) => [endpoint, count]));
    expect(counts).toEqual({ 'ReportsController#show': 1, 'OrdersController#index': 2, 'OrdersController#show': 2 });
    expect(endpoints.find(({ count }) => count === 1).avg_ms).toBeGreaterThanOrEqual(400);
    expect(await rails.ask('error_rates')).toMatchObject({ requests: 5, errors: 1, client_errors: 1, error_rate: 0.2 });
    expect(await rails.ask('error_rates', { controller: 'orders' })).toMatchObject({ requests: 4, errors: 0 });
    expect(await rails.call('error_rates', { controller: 'odors' })).toMatchObject(
      failure('invalid-argument', 'OrdersController'),
    );
    const { buckets } = await rails.ask('throughput', { period: '2h', interval: '1h' });
    expect(buckets.map(({ count }) => count)).toEqual([0, 5]);
    expect((await rails.ask('throughput')).buckets).toHaveLength(12);
    expect(await rails.call('throughput', { period: 'lately' })).toMatchObject(failure('invalid-argument', '15m'));
  });

  test('job_queues', async () => {
    expect(await rails.ask('job_queues')).toMatchObject({
      backend: 'sidekiq',
      queues: [
        { name: 'billing', size: 0 },
        { name: 'default', size: 2 },
      ],
      totals: { enqueued: 2, scheduled: 2, retrying: 1, dead: 0 },
    });
    expect((await rails.ask('job_queues', { queue: 'default' })).queues).toHaveLength(1);
    expect(await rails.call('job_queues', { queue: 'mail' })).toMatchObject(
      failure('invalid-argument', 'billing, default'),
    );
  });

  test('job_schedule masks a stored secret that no name gives away', async () => {
    const { jobs } = await rails.ask('job_schedule');
    expect(jobs).toMatchObject([{ class: 'ReportJob', arguments: ['sooner'] }, { arguments: ['later', MASK] }]);
    expect(Date.parse(jobs[1].scheduled_at) - Date.parse(jobs[0].scheduled_at)).toBeCloseTo(3_600_000, -5);
    expect(await rails.ask('job_schedule', { limit: 1 })).toMatchObject({ truncated: true });
  });

  test('job_failures masks secrets in the arguments and in the error that quotes them', async () => {
    expect((await rails.ask('job_failures')).jobs).toMatchObject([
      {
        class: 'ChargeJob',
        queue: 'billing',
        state: 'retrying',
        arguments: [1, MASK, { password: MASK, coupon: 'SPRING' }],
        error_class: 'ArgumentError',
        error_message: expect.stringContaining(`the gateway refused ${MASK}`),
      },
    ]);
    expect((await rails.ask('job_failures', { queue: 'default' })).jobs).toEqual([]);
  });

  test('job_find retries only what a person has confirmed', async () => {
    const waiting = JSON.parse(redis('LINDEX', 'queue:default', '0'));
    expect(await rails.ask('job_find', { job_id: waiting.args[0].job_id })).toMatchObject({
      job: { id: waiting.jid, state: 'enqueued' },
    });
    expect(await rails.call('job_find', { job_id: waiting.jid, retry: true })).toMatchObject(
      failure('invalid-argument', 'only a failed job'),
    );
    expect(await rails.call('job_find', { job_id: 'absent' })).toMatchObject(failure('record-not-found'));

    const job_id = JSON.parse(redis('ZRANGE', 'retry', '0', '0')).jid;
    const sizes = () => [redis('ZCARD', 'retry'), redis('LLEN', 'queue:billing')];
    rails.person.answer = 'decline';
    expect(await rails.call('job_find', { job_id, retry: 'true' })).toMatchObject(failure('not-confirmed'));
    expect(sizes()).toEqual(['1', '0']);
    rails.person.answer = 'accept';
    expect(await rails.ask('job_find', { job_id, retry: true })).toMatchObject({ retried: true });
    expect(rails.person.questions.at(-1)).toContain('ChargeJob');
    expect(rails.person.questions.at(-1)).not.toContain('MARKER');
    expect(sizes()).toEqual(['0', '1']);
    expect(JSON.parse(rails.audit().at(-1)!)).toMatchObject({ tool: 'console_job_find', result: { retried: true } });
  });

  test('redis_info', async () => {
    const version = /redis_version:(\S+)/.exec(redis('INFO', 'server'))![1];
    expect((await rails.ask('redis_info')).info).toMatchObject({
      redis_version: version,
      used_memory: expect.any(Number),
    });
    expect((await rails.ask('redis_info', { section: 'Memory' })).info).not.toHaveProperty('redis_version');
    expect(await rails.call('redis_info', { section: 'x\r\nFLUSHALL' })).toMatchObject(failure('invalid-argument'));
  });

  test('cache_stats on Redis', async () => {
    expect(await rails.ask('cache_stats')).toMatchObject({ store: 'redis', entries: 3 });
    expect(await rails.ask('cache_stats', { namespace: 'views' })).toMatchObject({ entries: 2 });
  });

  test('channel_status', async () => {
    const listener = shop.background([
      ...shop.redis,
      'SUBSCRIBE',
      'shop:orders:1',
      'shop:inbox:MARKER-token-2',
      'other:orders:1',
    ]);
    await until('the subscription', () => redis('PUBSUB', 'CHANNELS').includes('inbox'));
    expect(await rails.ask('channel_status')).toMatchObject({
      adapter: 'redis',
      channels: [{ name: 'OrdersChannel', actions: ['refresh', 'subscribed'] }],
      streams: [{ name: `inbox:${MASK}` }, { name: 'orders:1', subscribers: 1 }],
    });
    expect((await rails.ask('channel_status', { channel: 'OrdersChannel' })).streams).toHaveLength(1);
    await stop(listener);
  });

  test.each([
    ['solid_queue', '3', 'failed'],
    ['good_job', '00000000-0000-0000-0000-000000000003', 'discarded'],
  ])("the job tools read %s's tables, and the request tools a model", async (job_backend, job_id, state) => {
    const { ask, call, client } = await shop.connect({ job_backend, request_log_model: 'Hit' });
    const { queues, totals } = await ask('job_queues');
    expect(queues).toMatchObject([
      { name: 'billing', size: 0 },
      { name: 'default', size: 1 },
    ]);
    expect(queues[1].latency_seconds).toBeGreaterThanOrEqual(599);
    expect(totals).toMatchObject({ enqueued: 1, scheduled: 1, running: 0, [state]: 1 });
    const failed = {
      id: job_id,
      state,
      class: 'ChargeJob',
      arguments: [1, MASK],
      error_class: 'ArgumentError',
      error_message: `refused ${MASK}`,
    };
    expect((await ask('job_failures', { queue: 'billing' })).jobs).toMatchObject([failed]);
    expect((await ask('job_find', { job_id })).job).toMatchObject(failed);
    expect((await ask('job_schedule')).jobs).toMatchObject([{ state: 'scheduled', arguments: ['later'] }]);
    expect(await call('job_find', { job_id, retry: true })).toMatchObject(
      failure('not-configured', `${job_backend} gem`),
    );

    expect((await ask('slow_endpoints')).endpoints).toEqual([
      { endpoint: 'ItemsController#show', count: 2, avg_ms: 40, p95_ms: 50, max_ms: 50 },
      { endpoint: 'ItemsController#index', count: 1, avg_ms: 5, p95_ms: 5, max_ms: 5 },
    ]);
    expect(await ask('error_rates', { period: '1d' })).toMatchObject({ source: 'Hit', requests: 4, error_rate: 0.25 });
    expect(await ask('error_rates', { period: '1m' })).toMatchObject({ requests: 0, error_rate: null });
    expect(await ask('throughput')).toMatchObject({ requests: 3, per_minute: 0.05 });
    await client.close();
  });
};
