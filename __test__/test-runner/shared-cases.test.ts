// Cases kept outside the repository, if they are there: each is a project, a call and what must come of it.
import { expect, test } from 'bun:test';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../support/index.ts';
import { isAlive, project, runTests } from './support.ts';

const file = join(process.env.SWARM_SHARED ?? join(root, '../shared'), 'cases/test-runner.json');
const cases = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : [];

for (const { id, files, args, expect: expected } of cases) {
  test(id, async () => {
    const { failureNames = [], failureFiles = [], messageIncludes = [], maxSeconds, ...fields } = expected;
    const cwd = project(files);
    const result = await runTests(cwd, args);
    const all = (field: string) => result.failures.map((failure) => failure[field]).join('\n');

    expect(result).toMatchObject(fields);
    for (const name of failureNames) expect(all('name')).toContain(name);
    for (const path of failureFiles) expect(all('file').split('\n')).toContain(path);
    for (const text of messageIncludes) expect(`${all('message')}\n${result.error}`).toContain(text);
    if (maxSeconds) expect(result.duration_ms).toBeLessThan(maxSeconds * 1000);
    if (existsSync(join(cwd, 'grandchild.pid'))) expect(await isAlive(join(cwd, 'grandchild.pid'))).toBe(false);
  });
}
