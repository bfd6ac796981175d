// Everything that must hold on every database, against one application, between two dumps of it.
import { beforeAll, expect, test } from 'bun:test';
import { mustRun } from '../../support/index.ts';
import { type Console, type Database, describeWithRails, leaks, Shop, stop, until } from '../support.ts';
import { domain } from './domain.ts';
import { guarded } from './guarded.ts';
import { operations } from './operations.ts';
import { records } from './records.ts';
import { statements } from './statements.ts';

/** `rails` is filled in before the first test. */
export type Suite = (shop: Shop, rails: Console) => void;

export function suite(database: Database) {
  describeWithRails(`the console on ${database}`, () => {
    const shop = new Shop(database);
    const rails = {} as Console;
    let before: string[];

    beforeAll(async () => {
      await shop.start('gem_tables', 'activity');
      // A real worker takes the billing job, fails it, and puts it among the retries.
      const worker = shop.background(['sidekiq', '-q', 'billing', '-c', '1']);
      await until('the job to fail', () => mustRun('.', [...shop.redis, 'ZCARD', 'retry']).trim() === '1');
      await stop(worker);
      if (database !== 'mysql') shop.sql('ANALYZE');
      before = shop.dump();
      Object.assign(rails, await shop.connect());
    });

    for (const part of [records, domain, operations, statements, guarded]) part(shop, rails);

    test('no line of the audit log holds a secret', () => {
      const lines = rails.audit().filter((line) => JSON.parse(line).tool !== 'console_eval');
      expect(lines.length).toBeGreaterThan(100);
      expect(lines.filter(leaks)).toEqual([]);
    });

    test('the database is as it was, but for the one confirmed setting', () => {
      const after = shop.dump();
      expect(before.filter((line) => !after.includes(line))).toEqual([expect.stringMatching(/theme.*light/)]);
      expect(after.filter((line) => !before.includes(line))).toEqual([expect.stringMatching(/theme.*dark/)]);
    });
  });
}
