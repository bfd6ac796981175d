// The audit log as version 1 wrote it. Only its users read it, so its lines must keep their fields.
import { expect, test } from 'bun:test';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { railsConsole } from '@swarm/native';
import { folder } from '../support/index.ts';

test('an audit log is added to, and the same call is recorded in the same way', async () => {
  const before = readFileSync(join(import.meta.dir, 'audit-v1.jsonl'), 'utf8');
  const { version, tool, params, confirmation, status, result } = JSON.parse(before);
  const cwd = folder({ 'audit.jsonl': before });
  const auditLog = join(cwd, 'audit.jsonl');
  // Its parameters are refused, so it needs no application.
  await railsConsole({ tool, params }, { cwd, auditLog, env: { HOME: cwd } });

  const now = readFileSync(auditLog, 'utf8');
  expect(now).toStartWith(before);
  expect(JSON.parse(now.slice(before.length))).toMatchObject({
    version,
    time: expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/),
    id: expect.any(String),
    tool,
    params,
    confirmation,
    status,
    result: { code: result.code, error: expect.any(String) },
  });
});
