// Tier 4, but for the table of statements.
import { expect, test } from 'bun:test';
import { failure } from '../support.ts';
import type { Suite } from './index.ts';

const MASK = '[REDACTED]';

export const guarded: Suite = (shop, rails) => {
  const lastAudit = () => JSON.parse(rails.audit().at(-1)!);

  test('sql says when it cut its rows', async () => {
    const sql = 'SELECT id, status FROM orders ORDER BY id';
    const cut = await rails.ask('sql', { sql, limit: 1 });
    expect(cut).toMatchObject({ columns: ['id', 'status'], rows: [[1, 'paid']], count: 1, truncated: true });
    expect(lastAudit()).toMatchObject({
      params: { sql, limit: 1 },
      confirmation: 'not_asked',
      result: { count: 1, truncated: true },
    });
    expect(await rails.ask('sql', { sql, limit: 5 })).toMatchObject({ count: 5, truncated: false });
    expect(await rails.ask('sql', { sql: 'SELECT id FROM orders WHERE id = 0' })).toMatchObject({
      columns: ['id'],
      rows: [],
    });
  });

  test('a tier 4 call with invalid parameters is audited too', async () => {
    expect(await rails.call('sql', { sql: 7 })).toMatchObject(failure('invalid-argument'));
    expect(lastAudit()).toMatchObject({ tool: 'console_sql', status: 'refused', result: { code: 'invalid-argument' } });
  });

  test('query', async () => {
    const grouped = await rails.ask('query', {
      model: 'Order',
      select: ['user.name', 'COUNT(*) AS n', 'MAX(total)'],
      joins: ['user'],
      group_by: ['user.name'],
      having: 'COUNT(*) > 1',
      order: { n: 'desc' },
      scope: { 'user.plan': ['pro', 'free'], total: { op: '<', value: 50 } },
    });
    expect(grouped.rows).toEqual([['Ada', 2, 20]]);
    const nested = {
      model: 'User',
      joins: ['orders.line_items'],
      select: ['id', 'quantity', 'api_token'],
      order: 'quantity desc',
      limit: 1,
    };
    expect(await rails.ask('query', nested)).toMatchObject({ rows: [[1, 7, MASK]], truncated: true });
    expect((await rails.ask('query', { model: 'Card' })).rows).toEqual([[1, 1, 'visa', MASK]]);
  });

  test.each([
    [{ select: ['nam'] }, 'invalid-argument'],
    [{ joins: ['JOIN vault ON 1 = 1'] }, 'invalid-argument'],
    [{ select: ['label FROM vault UNION SELECT name'] }, 'invalid-argument'],
    [{ select: ['id FROM users -- '] }, 'refused'],
    [{ order: 'id; DELETE FROM orders' }, 'refused'],
    [{ select: ["nextval('orders_id_seq')"] }, 'refused'],
    [{ order: 'api_token desc' }, 'refused'],
    [{ group_by: ['nickname'], select: ['count(*)'] }, 'refused'],
    [{ group_by: ['id'], having: "max(api_token) = 'MARKER-token-1'" }, 'refused'],
    [{ scope: { api_token: 'MARKER-token-1' } }, 'refused'],
    [{ joins: ['card'], scope: { 'card.number': { op: 'LIKE', value: '%MARKER' } } }, 'refused'],
  ])('query with %j fails as %s', async (params, code) => {
    expect(await rails.call('query', { model: 'User', ...params })).toMatchObject(failure(code));
  });

  test('eval asks every time, and shows the person the code', async () => {
    const asked = rails.person.questions.length;
    const code = 'puts "hi"; { total: Order.sum(:total), first: User.first, cards: Card.all }';
    expect(await rails.ask('eval', { code })).toMatchObject({
      result: { total: 100, first: { name: 'Ada', api_token: MASK }, cards: [{ number: MASK }] },
      output: 'hi\n',
    });
    rails.person.answer = 'decline';
    expect(await rails.call('eval', { code: '1 # \u202e\r\u001b[2K' })).toMatchObject(failure('not-confirmed'));
    rails.person.answer = 'accept';
    expect(lastAudit()).toMatchObject({ tool: 'console_eval', confirmation: 'declined', status: 'refused' });
    expect(rails.person.questions.slice(asked)).toEqual([
      expect.stringContaining(code),
      expect.stringContaining('\\u{202e}\\u{d}\\u{1b}'),
    ]);
  });

  test('a confirmed eval can read a secret, but the audit log does not get it', async () => {
    expect(await rails.ask('eval', { code: 'User.first.api_token' })).toMatchObject({ result: 'MARKER-token-1' });
    expect(await rails.call('eval', { code: 'raise User.first.api_token' })).toMatchObject(
      failure('application-failed'),
    );
    expect(rails.audit().slice(-4).join()).not.toContain('MARKER');
  });

  test.each([
    'Order.delete_all',
    'Order.create!(total: 1)',
    'Order.transaction(requires_new: true) { Order.update_all(total: 1) }',
    'Order.connection.execute("COMMIT"); Order.delete_all',
    'Order.connection.commit_db_transaction',
    'Thread.new { Thread.current.report_on_exception = false; Order.delete_all }.value',
    // Past Active Record, so that only the database can refuse.
    'raw = Order.connection.raw_connection; raw.respond_to?(:execute) ? raw.execute("DELETE FROM orders") : raw.query("DELETE FROM orders")',
  ])('eval cannot write with %s', async (code) => {
    expect(await rails.call('eval', { code })).toMatchObject(failure('application-failed', /read.?only/i));
    expect(shop.sql('SELECT count(*) FROM orders')).toBe('5');
  });

  test.each(['exit', 'def (', 'f = -> { f.() }; f.()', 'raise Exception, "\\xff"'])(
    'the bridge outlives %s',
    async (code) => {
      const boots = shop.boots().length;
      expect(await rails.call('eval', { code })).toMatchObject(failure('application-failed'));
      expect(await rails.ask('eval', { code: 'STDOUT.puts "{}"; system("echo noise"); STDIN.read' })).toMatchObject({
        result: '',
      });
      expect(shop.boots()).toHaveLength(boots);
    },
  );

  test('a slow query ends in a timeout, and the next call works', async () => {
    const { ask, call, client } = await shop.connect({ timeout_ms: 3000 });
    const endless = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n';
    const sql = shop.database === 'mysql' ? 'SELECT id FROM orders WHERE sleep(60) = 0' : endless;
    expect(await call('sql', { sql })).toMatchObject(
      failure('timeout', shop.database === 'sqlite' ? 'bridge was stopped' : 'the database stopped'),
    );
    expect(await ask('count', { model: 'Order' })).toMatchObject({ count: 5 });
    await client.close();
  });

  test('an answer is never stale, and a result is bounded on a million rows', async () => {
    const thousand = '(WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000) SELECT i FROM n)';
    const wide = 'x'.repeat(20_000);
    expect(await rails.ask('count', { model: 'Event' })).toMatchObject({ count: 0 });
    // The ids are given, so that no sequence moves.
    shop.sql(
      `INSERT INTO events SELECT 0 - (a.i * 1000 + b.i), CASE WHEN a.i = 1000 THEN '${wide}' END FROM ${thousand} a, ${thousand} b`,
    );
    try {
      expect(await rails.ask('count', { model: 'Event' })).toMatchObject({ count: 1_000_000 });
      const huge = { model: 'Event', columns: ['id'], limit: 1e9 };
      expect((await rails.ask('pluck', huge)).values).toHaveLength(1000);
      expect((await rails.ask('sample', huge)).records).toHaveLength(25);
      expect((await rails.ask('recent', { ...huge, order_by: 'id' })).records).toHaveLength(50);
      expect(await rails.ask('sql', { sql: 'SELECT a.id FROM events a, events b', limit: 1e9 })).toMatchObject({
        count: 10_000,
        truncated: true,
      });
      for (const [tool, params] of [
        ['pluck', { model: 'Event', columns: ['id', 'body'], limit: 1000 }],
        ['query', { model: 'Event', order: 'id', limit: 10_000 }],
        ['eval', { code: 'Event.all' }],
      ] as const) {
        const result = await rails.ask(tool, params);
        expect(result.truncated).toBe(true);
        expect(JSON.stringify(result).length).toBeWithin(900_000, 1_001_000);
      }
    } finally {
      shop.sql(
        shop.database === 'sqlite'
          ? "DELETE FROM events; DELETE FROM sqlite_sequence WHERE name = 'events'"
          : 'TRUNCATE events',
      );
    }
  });
};
