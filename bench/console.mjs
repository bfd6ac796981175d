// What the console adds to a count, beside the query alone and beside `rails runner` for each question.
// Needs the programs that .ci/setup/console.sh and .ci/setup/index.sh install.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { root } from '../scripts/cache.mjs';
import { startPostgres } from '../scripts/postgres.mjs';
import { median, race, report, scratch, time } from './measure.mjs';

const CALLS = 500;
const QUERY = "SELECT COUNT(*) FROM orders WHERE status = 'pending'";

// The driver's own time, in a process that is already connected.
const QUERY_ALONE = `
  driver = ActiveRecord::Base.connection.raw_connection
  ask = driver.respond_to?(:execute) ? -> { driver.execute("${QUERY}") } : -> { driver.exec("${QUERY}") }
  times = Array.new(${CALLS}) { Benchmark.realtime(&ask) * 1000 }
  puts "", times.sort[${CALLS / 2}]`;

/**
 * @param {string} database
 * @param {string} cwd
 * @param {string} url
 */
async function measure(database, cwd, url) {
  const env = { PATH: process.env.PATH ?? '', HOME: cwd, DATABASE_URL: url, SHOP_CACHE: 'memory_store' };
  /** @type {(code: string) => number} */
  const runner = (code) =>
    Number(
      execFileSync('bin/rails', ['runner', code], { cwd, env, encoding: 'utf8', stdio: 'pipe' })
        .trim()
        .split('\n')
        .at(-1),
    );
  runner('load "db/shop.rb"');

  const client = new Client({ name: 'bench', version: '1' });
  await client.connect(
    new StdioClientTransport({ command: 'node', args: [join(root, 'js/console-mcp.cjs')], cwd, env }),
  );
  const count = async () => {
    const { content } = await client.callTool({
      name: 'console_count',
      arguments: { model: 'Order', scope: { status: 'pending' } },
    });
    assert.equal(JSON.parse(/** @type {{ text: string }[]} */ (content)[0].text).count, 2);
  };
  await count();
  const times = [];
  for (let call = 0; call < CALLS; call++) times.push(await time(count));
  await client.close();

  const [served, alone] = [median(times), runner(QUERY_ALONE)];
  const { booting } = await race(
    { booting: () => assert.equal(runner('puts "", Order.where(status: "pending").count'), 2) },
    { rounds: 3 },
  );
  report(`${database}: the query alone`, alone, 'ms');
  report(`${database}: a count through the MCP server`, served, 'ms');
  report(`${database}: added by the server`, served - alone, 'ms', { atMost: 5 });
  report(`${database}: rails runner for each question`, booting, 'ms');
  report(`${database}: the server is faster by`, booting / served, 'times');
}

const app = scratch();
const postgres = await startPostgres();
try {
  cpSync(join(root, '__test__/console/app'), app, { recursive: true });
  await measure('SQLite', app, `sqlite3:${join(app, 'shop.db')}`);
  await measure('PostgreSQL', app, postgres.url);
} finally {
  postgres.stop();
}
