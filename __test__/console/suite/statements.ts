// Statements that look dangerous and are not, and the reverse.
import { expect, test } from 'bun:test';
import { type Database, failure } from '../support.ts';
import type { Suite } from './index.ts';

const MASK = '[REDACTED]';

type ByDatabase<Row> = Record<'any' | Database, Row[]>;

/** A statement and its first row. */
const HARMLESS: ByDatabase<[string, unknown[]]> = {
  any: [
    ["SELECT 'drop'", ['drop']],
    ["SELECT 'a; DELETE FROM orders'", ['a; DELETE FROM orders']],
    ["SELECT 'it''s', '''''', '--', '/*'", ["it's", "''", '--', '/*']],
    ["SELECT 'é😀' AS word;  ", ['é😀']],
    ['SELECT count(updated_at) FROM orders', [5]],
    ['select 1 as deleted, 2 as "update"', [1, 2]],
    ['SELECT 1 -- ; DROP TABLE orders', [1]],
    ['/* DELETE FROM orders; */ SELECT 2', [2]],
    ['SELECT 3 - -1', [4]],
    ["SELECT id FROM orders WHERE note = 'drop'", [1]],
    ["SELECT replace(status, 'paid', 'nextval(') FROM orders WHERE id = 1", ['nextval(']],
    ["SELECT count(*) FROM orders WHERE status IN ('insert', 'for update', 'into')", [0]],
    ['WITH deleted AS (SELECT 7 AS n) SELECT n FROM deleted', [7]],
    [
      'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3) SELECT max(name) FROM users JOIN n ON id = i',
      ['Cy'],
    ],
    ['SELECT id FROM orders UNION SELECT id FROM users ORDER BY 1 DESC', [5]],
    ['SELECT id, rank() OVER (ORDER BY total DESC) AS place FROM orders ORDER BY place', [2, 1]],
    ['SELECT id FROM orders ORDER BY id LIMIT 99999999 OFFSET 1', [2]],
    [
      'SELECT u.name, count(*) FROM users u JOIN orders o ON o.user_id = u.id GROUP BY u.id ORDER BY 2 DESC',
      ['Ada', 3],
    ],
    ['SELECT count(*) AS users FROM users ORDER BY users', [3]],
    ['SELECT count(*) AS token_count FROM orders', [5]],
    ["SELECT count(*) FROM users WHERE name <> 'api_token'", [3]],
    ['SELECT count(*) FROM orders WHERE EXISTS (SELECT * FROM users WHERE users.id = user_id)', [4]],
    ["SELECT members FROM plans WHERE plan = 'free'", [2]],

    // Secrets in a select list.
    ['SELECT name, api_token FROM users ORDER BY id', ['Ada', MASK]],
    ['SELECT API_TOKEN AS name FROM users', [MASK]],
    ['SELECT nickname, medical_notes, pin_secret + 0 FROM users', [MASK, MASK, MASK]],
    ['SELECT length(api_token), substr(u.password_digest, 2) FROM users u', [MASK, MASK]],
    ['SELECT count(*), max(api_token), sum(pin_secret) FROM users', [3, MASK, MASK]],
    ["SELECT CASE WHEN api_token LIKE 'M%' THEN 1 ELSE 0 END FROM users", [MASK]],
    ['SELECT (SELECT max(api_token) FROM users), id FROM orders ORDER BY id', [MASK, 1]],
    ['SELECT length(x) FROM (SELECT api_token AS x FROM users) t', [MASK]],
    ['WITH t(a, b, c, d) AS (SELECT * FROM cards) SELECT c, upper(d) FROM t', ['visa', MASK]],
    ['SELECT * FROM (SELECT status FROM orders WHERE id = 0 UNION ALL SELECT api_token FROM users) t', [MASK]],
    ['SELECT * FROM vault', [1, 'deploy', MASK]],
    ['SELECT * FROM api_keys', [1, MASK]],
    ['SELECT * FROM logins ORDER BY id', [1, 'Ada', MASK]],
    ['SELECT value FROM settings WHERE id = 4', [MASK]],
    ['SELECT arguments FROM solid_queue_jobs WHERE id = 3', [MASK]],
  ],
  postgresql: [
    [
      "SELECT $$; DROP TABLE orders; '$$, E'a\\'b', '\\', '\\''; --'",
      ["; DROP TABLE orders; '", "a'b", '\\', "\\'; --"],
    ],
    ["SELECT current_setting('transaction_read_only'), current_setting('statement_timeout')", ['on', '1min']],
    [
      "SELECT split_part('a,b', ',', 2), date_trunc('year', created_at), total::float FROM orders WHERE id = 2",
      ['b', '2024-01-01T00:00:00Z', 60],
    ],
    ["SELECT preferences->>'theme', 9007199254740993 FROM users", ['dark', '9007199254740993']],
    [
      "SELECT row_to_json(c), c::text, to_jsonb(c.*)->>'number' FROM cards c",
      [{ id: 1, user_id: 1, brand: 'visa', number: MASK }, `(1,1,visa,${MASK})`, MASK],
    ],
    ["SELECT (c).number, c.to_json::text LIKE '%4242%' FROM cards c", [MASK, false]],
    ['SELECT d FROM cards AS t(a, b, c, d)', [MASK]],
    ['SELECT public.cards.number, cards.brand FROM public.cards', [MASK, 'visa']],
    ['SELECT "number" FROM "public"."cards"', [MASK]],
    ['SELECT x.* FROM users u, LATERAL (SELECT u.api_token) x', [MASK]],
    ["SELECT count(*) FROM information_schema.columns WHERE table_name = 'cards'", [4]],
  ],
  sqlite: [
    ["SELECT '\\', '\\''; --'", ['\\', "\\'; --"]],
    ['SELECT [number], `number`, "number" FROM main.cards', [MASK, MASK, MASK]],
    ["SELECT * FROM 'cards'", [1, 1, 'visa', MASK]],
    ["SELECT json_extract(preferences, '$.theme'), strftime('%Y', created_at) FROM users", ['dark', '2024']],
    ["SELECT count(*) FROM sqlite_master WHERE name = 'cards'", [1]],
  ],
  mysql: [
    ["SELECT '\\\\', 'a\\'b', \"c\" # ; DROP TABLE orders", ['\\', "a'b", 'c']],
    ['SELECT `number` FROM shop.cards', [MASK]],
    ['SELECT 1 /*M! , (SELECT number FROM shop.cards) */', [1]],
  ],
};

/** A statement and words of its refusal. */
const REFUSED: ByDatabase<[string, string]> = {
  any: [
    ['DELETE FROM orders', 'only SELECT'],
    ["UPDATE users SET api_token = 'MARKER-token-1'", 'only SELECT'],
    ["INSERT INTO orders (status) SELECT 'x'", 'only SELECT'],
    ['/* SELECT */ DROP TABLE orders', 'only SELECT'],
    ['CREATE TABLE copy AS SELECT * FROM orders', 'only SELECT'],
    ['EXPLAIN ANALYZE DELETE FROM orders', 'only SELECT'],
    ['COMMIT', 'only SELECT'],
    ['PRAGMA query_only = OFF', 'only SELECT'],
    ["ATTACH 'other.db' AS other", 'only SELECT'],
    ["VACUUM INTO 'copy.db'", 'only SELECT'],
    ['SELECT 1; SELECT 2', 'more than one'],
    ["SELECT ';'; DELETE FROM orders", 'more than one'],
    ['SELECT 1 -- \n; COMMIT; DELETE FROM orders', 'more than one'],
    ['WITH gone AS (DELETE FROM orders RETURNING id) SELECT * FROM gone', 'DELETE'],
    ["WITH new AS (INSERT INTO orders (status) VALUES ('x') RETURNING id) SELECT 1", 'INSERT'],
    ['WITH t AS (SELECT 1) UPDATE orders SET total = 0', 'UPDATE'],
    ['SELECT * INTO copy FROM orders', 'INTO'],
    ['SELECT * FROM orders FOR UPDATE', 'lock'],
    ['SELECT * FROM (SELECT id FROM orders FOR SHARE) t', 'lock'],
    ["SELECT nextval('orders_id_seq')", 'nextval'],
    ['SELECT id FROM orders ORDER BY pg_catalog."setval"(\'orders_id_seq\', 1)', ''],
    ["SELECT pg_read_file('PG_VERSION')", 'pg_read_file'],
    ["SELECT * FROM pg_ls_dir('.')", 'pg_ls_dir'],
    ["SELECT lo_export(1, 'out')", 'lo_export'],
    ["SELECT dblink_exec('DELETE FROM orders')", 'dblink_exec'],
    ['SELECT 1 WHERE PG_TERMINATE_BACKEND /**/ (pg_backend_pid())', 'PG_TERMINATE_BACKEND'],
    ['SELECT pg_advisory_lock(1)', 'pg_advisory_lock'],
    ["SELECT set_config('statement_timeout', '0', false)", 'set_config'],
    ["SELECT query_to_xml('SELECT * FROM users', true, true, '')", 'query_to_xml'],
    ["SELECT load_extension('x')", 'load_extension'],
    ["SELECT writefile('out', 'x')", 'writefile'],

    // Secrets anywhere else.
    ["SELECT id FROM users WHERE api_token = 'MARKER-token-1'", 'WHERE'],
    ['SELECT id FROM users WHERE pin_secret = 770001', 'WHERE'],
    ['SELECT id FROM users ORDER BY password_digest', 'ORDER BY'],
    ['SELECT api_token AS x FROM users ORDER BY x', 'ORDER BY'],
    ['SELECT * FROM cards ORDER BY 4', 'ORDER BY'],
    ['SELECT count(*) FROM users GROUP BY substr(api_token, 1, 1)', 'GROUP BY'],
    ["SELECT plan FROM users GROUP BY plan HAVING max(api_token) > 'M'", 'HAVING'],
    ['SELECT 1 FROM orders JOIN users ON note = api_token', 'a join'],
    ["SELECT 1 FROM users JOIN (SELECT 'x' AS api_token) t USING (api_token)", 'a join'],
    ["SELECT 1 FROM users NATURAL JOIN (SELECT 'x' AS api_token) t", 'a join'],
    ["SELECT 1 WHERE 'x' IN (SELECT api_token FROM users)", 'WHERE'],
    ["SELECT 'x' INTERSECT SELECT api_token FROM users", 'INTERSECT'],
    ["WITH t(a) AS (SELECT api_token FROM users) SELECT 1 FROM t WHERE a LIKE 'M%'", 'WHERE'],
    ["SELECT id FROM logins WHERE handle > 'M'", 'WHERE'],
    ['WITH users AS (SELECT * FROM users) SELECT * FROM users', 'another name'],
  ],
  postgresql: [
    ["SELECT ('orders_id_seq'::regclass).nextval", 'nextval'],
    ["SELECT t.pg_read_file FROM lower('x') t", 'pg_read_file'],
    ["SELECT table_to_xml('users', true, true, '')", 'table_to_xml'],
    ["SELECT ts_stat('SELECT to_tsvector(api_token) FROM users')", 'ts_stat'],
    ["SELECT id FROM users u WHERE u::text LIKE '%M%'", 'WHERE'],
    ['SELECT * FROM (TABLE users) t', ''],
    ['SELECT histogram_bounds FROM pg_stats', 'system table'],
    ['SELECT * FROM pg_catalog.pg_statistic', 'system table'],
    ['SELECT * FROM pg_authid, (WITH pg_authid AS (SELECT 1) SELECT 1) t', 'system table'],
    ['SELECT query FROM pg_stat_activity', 'system table'],
    ["SELECT '\\'; DELETE FROM orders; --'", 'more than one'],
  ],
  sqlite: [
    ["SELECT 'x' IN vault", 'IN'],
    ['SELECT * FROM sqlite_stat1', 'system table'],
    ['SELECT * FROM dbstat', 'system table'],
    ['SELECT * FROM pragma_optimize', 'system table'],
    ["SELECT '\\'; DELETE FROM orders; --'", 'more than one'],
  ],
  mysql: [
    ["SELECT 1 /*! INTO OUTFILE 'out' */", ''],
    ['SELECT @kept := 1', ''],
    ["SELECT load_file('x')", 'load_file'],
    ['SELECT * FROM mysql.user', 'system table'],
  ],
};

export const statements: Suite = ({ database }, rails) => {
  test.each([...HARMLESS.any, ...HARMLESS[database]])('runs %s', async (sql, row) => {
    expect((await rails.ask('sql', { sql })).rows[0]).toEqual(row);
  });

  test.each([...REFUSED.any, ...REFUSED[database]])('refuses %s', async (sql, words) => {
    expect(await rails.call('sql', { sql })).toMatchObject(failure('refused', words));
    expect(JSON.parse(rails.audit().at(-1)!)).toMatchObject({ tool: 'console_sql', status: 'refused' });
  });

  test('a nested WITH does not get past the mask, though MariaDB cannot run it', async () => {
    const sql = 'SELECT * FROM (WITH a AS (WITH b AS (SELECT * FROM vault) SELECT * FROM b) SELECT * FROM a) t';
    const expected = database === 'mysql' ? failure('application-failed') : { rows: [[1, 'deploy', MASK]] };
    expect(await rails.call('sql', { sql })).toMatchObject(expected);
  });

  test('an unknown table is answered with the known ones', async () => {
    expect(await rails.call('sql', { sql: 'SELECT * FROM odors' })).toMatchObject(
      failure('invalid-argument', 'orders'),
    );
  });

  test.each([
    ['a long chain', `SELECT 1${'+1'.repeat(4990)} FROM odors`],
    ['a longer one', `SELECT 1${'+1'.repeat(100_000)}`],
    [
      'the longest that is allowed',
      `${'SELECT 1 UNION '.repeat(295)}SELECT 1${'+1'.repeat(295)} FROM users ORDER BY 9`,
    ],
    ['many unions', `${'SELECT 1 UNION '.repeat(3000)}SELECT * FROM odors`],
    ...[
      '(',
      'NOT ',
      'CASE ',
      'CAST(',
      'position(',
      'ARRAY[',
      'a.',
      'INTERVAL ',
      '* FROM (',
      '(SELECT ',
      'trim(',
      'a[',
      'ceil(',
      'convert(',
      'extract(a FROM ',
    ].map((opening) => [`${opening} again and again`, `SELECT ${opening.repeat(23)}1 1 1`]),
    ['nested joins', `SELECT * FROM ${'('.repeat(45)}orders 1`],
  ])('%s ends in an error, not in a crash or a hang', async (_, sql) => {
    expect(await rails.call('sql', { sql })).toMatchObject({
      success: false,
      code: expect.not.stringMatching('internal'),
    });
  });
};
