// A project whose one test hangs, for seeing that an abort really ends it.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const HANGING_PROJECT = {
  'package.json': '{ "scripts": { "test": "node --test" } }',
  'hang.test.js': `
    require('node:test').test('hangs', () => {
      const fs = require('node:fs');
      fs.writeFileSync('pid.new', String(process.pid));
      fs.renameSync('pid.new', 'pid');
      return new Promise((resolve) => setTimeout(resolve, 280000));
    });
  `,
};

/** Waits for `condition`, for at most 100 seconds: less than a test run's own time limit. */
export async function until(condition: () => unknown) {
  const deadline = Date.now() + 100_000;
  while (!(await condition())) {
    if (Date.now() > deadline) throw new Error(`never came true: ${condition}`);
    await Bun.sleep(20);
  }
}

/** The process id of the hanging test, once it has started. */
export async function hangingTest(cwd: string) {
  await until(() => existsSync(join(cwd, 'pid')));
  return Number(readFileSync(join(cwd, 'pid'), 'utf8'));
}

/** A zombie that nobody has collected yet counts as ended. */
export function isRunning(pid: number) {
  return /^[^Z]/.test(
    Bun.spawnSync(['ps', '-o', 'stat=', '-p', String(pid)])
      .stdout.toString()
      .trim(),
  );
}
