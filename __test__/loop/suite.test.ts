// The suite's runner and analyzer. Its end-to-end layer is in opencode.test.ts and claude-code.test.ts.
import { describe, expect, test } from 'bun:test';
import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { folder, write } from '../support/index.ts';
import { env, loop, readJson } from './support.ts';

function suite(args: string[], options = {}) {
  const out = folder();
  const { status, stdout, stderr } = loop(folder(), ['suite', '--out', out, '--parallel', '2', ...args], options);
  return {
    status,
    stdout,
    stderr,
    out,
    report: existsSync(join(out, 'report.json')) ? readJson(out, 'report.json') : undefined,
  };
}

const ownCases = (...cases: object[]) => [
  '--file',
  join(folder({ 'cases.json': JSON.stringify({ cases }) }), 'cases.json'),
];
const unitCase = (id: string, checks: object, commands = [['loop', 'route', '--json']]) => ({
  id,
  layer: 'unit',
  commands,
  checks,
});

test('the 20 unit cases pass through the real command, and analyze scores what is on disk', () => {
  const { status, stdout, out, report } = suite(['--layer', 'unit']);
  expect(report.results.filter(({ passed }) => !passed)).toEqual([]);
  expect({ status, unit: report.unit }).toEqual({ status: 0, unit: { passed: 20, total: 20 } });
  expect(stdout).toMatch(/stop-hook-block-01 +pass/);
  expect(readFileSync(join(out, 'unit/reflect-basic-01/transcript.jsonl'), 'utf8')).toContain('tool_use');
  expect(loop(out, ['analyze', out])).toMatchObject({ status: 0, stdout });

  write(out, { 'unit/route-initial-01/stdout.txt': '{"agent":"dev:debugger"}' });
  rmSync(join(out, 'unit/converge-budget-05/ending.json'));
  const again = loop(out, ['analyze', out]);
  expect(again.status).toBe(1);
  expect(again.stdout).toContain('output_matches: agent: expected "dev:developer", found "dev:debugger"');
  expect(again.stdout).toContain('converge-budget-05 (unit)\n  the case did not run to its end');
});

test('--cases chooses cases', () => {
  expect(suite(['--cases', 'route-plateau-03, reflect-basic-01']).report.results.map(({ id }) => id)).toEqual([
    'reflect-basic-01',
    'route-plateau-03',
  ]);
});

test('every check can fail', () => {
  const checks = {
    exit_code: 1,
    stdout_empty: true,
    output_matches: { agent: null },
    stdout_contains: 'x-ray',
    stderr_contains: 'x-ray',
    file_exists: 'x',
    state_matches: { iteration: 1 },
    state_file_created: true,
    state_file_deleted: false,
    iteration_count_lte: 9,
    iteration_count_gte: 0,
    loop_exited_with_promise: true,
    loop_ended_by: 'cancelled',
    metrics_file_exists: true,
    reflection_files_exist: true,
    reflection_valid_json: true,
    reflection_has_fields: ['iteration'],
    transcript_has_task_call: true,
    task_subagent_type_any: ['dev:developer'],
    response_contains: 'x-ray',
    discovery_lists: 'x-ray',
    review_requested: true,
  };
  const running = unitCase(
    'running',
    { state_file_deleted: true, iteration_count_lte: 0, iteration_count_gte: 2, reflection_valid_json: true },
    [['loop', 'status']],
  );
  const files = {
    '.claude/dev-loop.local.json': { task: 'Go' },
    '.claude/dev-loop/metrics.json': { iteration: 1 },
    '.claude/dev-loop/reflections/iteration-1.json': { iteration: 1 },
  };
  const { report } = suite(ownCases(unitCase('nothing', checks), { ...running, files }));
  const failed = report.results.map(({ failures }) => failures.map((failure) => failure.split(':')[0]));
  expect(failed).toEqual([Object.keys(checks), Object.keys(running.checks)]);
});

test.each([
  ['an unknown check', ownCases(unitCase('a', { file_exist: 'x' })), 'unknown check `file_exist`'],
  ['a case without checks', ownCases(unitCase('a', {})), 'no checks'],
  ['an id that is a path', ownCases(unitCase('../a', { exit_code: 0 })), 'its id'],
  ['an unknown case', ['--cases', 'route-99'], 'no case "route-99"'],
  ['an unknown layer', ['--layer', 'smoke'], 'smoke'],
])('%s is an error, and nothing runs', (_, args, complaint) => {
  const { status, stderr, report } = suite(args);
  expect({ refused: status > 1, report }).toEqual({ refused: true, report: undefined });
  expect(stderr).toContain(complaint);
});

describe('the pass mark', () => {
  /** A claudish that creates `done` unless the prompt names its model. */
  function scored(prompts: string[], models: string[]) {
    const bin = folder({ claudish: '#!/bin/sh\ncase "$5" in *"$2"*) ;; *) touch done ;; esac\n' });
    chmodSync(join(bin, 'claudish'), 0o755);
    const cases = prompts.map((prompt, n) => ({
      id: `c${n}`,
      layer: 'e2e',
      required: n === 0,
      prompt,
      checks: { file_exists: 'done' },
    }));
    return suite([...ownCases(...cases), ...models], { env: { ...env, PATH: bin + delimiter + env.PATH } });
  }
  const TWO = ['--models', 'm1,m2'];

  test('is 80% over all models', () => {
    const { status, stdout } = scored(['-', 'm1', 'm1', '-', '-'], TWO);
    expect(status).toBe(0);
    expect(stdout).toMatch(/Case +m1 +m2\n +c0 +pass +pass\n +c1 +FAIL +pass\n/);
    expect(scored(['-', 'm1', 'm1', 'm2', '-'], TWO).report.reasons).toEqual([expect.stringContaining('80%')]);
  });

  test('asks every model to pass a required case', () => {
    expect(scored(['m2', '-', '-', '-', '-'], TWO)).toMatchObject({
      status: 1,
      report: { reasons: ['m2 must pass c0'] },
    });
  });

  test('covers six models by default', () => {
    expect(scored(['-'], []).report.models).toEqual([
      'claude-sonnet-4-6',
      'or@minimax/minimax-m2.5',
      'or@moonshotai/kimi-k2.5',
      'or@z-ai/glm-5',
      'or@google/gemini-3.1-pro-preview',
      'or@openai/gpt-5.2-codex',
    ]);
  });
});
