// Files that version 1 of the formats wrote. They must open in every later release.
import { expect, test } from 'bun:test';
import { cpSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { devLoop, reflect } from '@swarm/native';
import { folder } from '../support/index.ts';
import { env, loop } from './support.ts';

function copyOf(sample: string, name: string) {
  const cwd = folder();
  cpSync(join(import.meta.dir, 'stored-v1', sample), join(cwd, name), { recursive: true });
  return cwd;
}

test('a running loop goes on, with its history and reflections', async () => {
  const options = { cwd: copyOf('claude', '.claude'), env };
  expect(await devLoop({ action: 'status' }, options)).toMatchObject({
    active: true,
    task: 'Make the cart tests pass',
    iteration: 2,
    best_checkpoint: { iteration: 1, passed: 2 },
    history: [{ test_pass_rate: 0.5, status: 'exploring' }],
  });
  expect((await reflect({ transcript: [] }, options)).prior_iterations_summary).toContain('Changed cart.py');
  expect(await devLoop({ action: 'step', session_id: 'mine' }, options)).toMatchObject({ iteration: 3, warnings: [] });
});

test('the state of a newer release is refused, and left as it is', async () => {
  const state = '{"version": 2, "task": "t", "session_id": "mine"}';
  const cwd = folder({ '.claude/dev-loop.local.json': state });
  for (const args of [{ action: 'step', session_id: 'mine' }, { action: 'status' }, { action: 'start', task: 'a' }])
    expect(JSON.stringify(await devLoop(args, { cwd, env }))).toContain('newer release');
  expect(readFileSync(join(cwd, '.claude/dev-loop.local.json'), 'utf8')).toBe(state);
});

test('a run of the suite is scored again', () => {
  const cwd = copyOf('run', 'run');
  // Git keeps no empty folder.
  mkdirSync(join(cwd, 'run/unit/route-initial-01/project'));
  expect(loop(cwd, ['analyze', 'run'])).toMatchObject({ status: 0, stdout: expect.stringContaining('1 of 1 passed') });
});
