import { describe, expect, test } from 'bun:test';
import { convergence, route } from '@swarm/native';
import { folder } from '../support/index.ts';
import { loop } from './support.ts';

const history = (...entries: (number | object)[]) =>
  entries.map((entry, index) => ({
    iteration: index + 1,
    ...(typeof entry === 'number' ? { test_pass_rate: entry } : entry),
  }));
const hashed = (rates: number[], hashes: string[]) =>
  history(...rates.map((test_pass_rate, n) => ({ test_pass_rate, error_hash: hashes[n] })));

describe('convergence', () => {
  test.each([
    [
      'exactly the thresholds',
      history({ test_pass_rate: 0.95, lint_score: 0.9, build_success: true }),
      'converged_success',
    ],
    ['no lint score and no build', history(1), 'converged_success'],
    ['just under the test threshold', history(0.949), 'exploring'],
    ['a low lint score', history({ test_pass_rate: 1, lint_score: 0.89 }), 'exploring'],
    ['a failed build', history({ test_pass_rate: 1, build_success: false }), 'exploring'],
    ['a success that is not the latest', history(1, 0.5), 'exploring'],
    ['up and down with one error', hashed([0.5, 0.7, 0.5], ['a', 'a', 'a']), 'thrashing'],
    ['down and up with one error', hashed([0.7, 0.5, 0.7], ['a', 'a', 'a']), 'thrashing'],
    ['tiny swings with one error', hashed([0.5, 0.505, 0.5], ['a', 'a', 'a']), 'thrashing'],
    ['up and down with different errors', hashed([0.5, 0.7, 0.5], ['a', 'b', 'a']), 'exploring'],
    ['up and down with empty hashes', hashed([0.5, 0.7, 0.5], ['', '', '']), 'exploring'],
    ['up and down with no hashes', history(0.5, 0.7, 0.5), 'exploring'],
    ['rising with one error', hashed([0.3, 0.5, 0.7], ['a', 'a', 'a']), 'exploring'],
    ['flat with one error', hashed([0.5, 0.5, 0.5], ['a', 'a', 'a']), 'stuck_plateau'],
    ['flat after a rise', history(0.1, 0.7, 0.705, 0.71), 'stuck_plateau'],
    ['two flat entries', history(0.5, 0.5), 'exploring'],
    ['a step of exactly 0.01, which binary rounds down', history(0.57, 0.57, 0.58), 'exploring'],
    [
      'flat tests and a moving lint score',
      history(...[0.5, 0.6, 0.7].map((lint_score) => ({ test_pass_rate: 0.5, lint_score }))),
      'exploring',
    ],
    [
      'rates that move and a mean that does not',
      history(...[0.25, 0.5, 0.75].map((rate) => ({ test_pass_rate: rate, lint_score: 1 - rate }))),
      'stuck_plateau',
    ],
    ['iterations in which no test ran', history({}, {}, {}), 'exploring'],
    ['entries out of order', history(0.2, 1).toReversed(), 'converged_success'],
    ['no history', [], 'exploring'],
  ])('%s', async (_, entries, status) => {
    expect(await convergence({ history: entries, iteration: entries.length, max_iterations: 10 })).toEqual({
      success: true,
      status,
      reason: expect.stringMatching(/\w/),
    });
  });

  test('success comes before the budget, and the budget before thrashing', async () => {
    const atLimit = async (entries) =>
      (await convergence({ history: entries, iteration: 3, max_iterations: 3 })).status;
    expect(await atLimit(history(0.1, 0.5, 1))).toBe('converged_success');
    expect(await atLimit(hashed([0.5, 0.7, 0.5], ['a', 'a', 'a']))).toBe('budget_exhausted');
  });

  test('the thresholds are settings', async () => {
    const args = { history: history({ test_pass_rate: 0.8, lint_score: 0.5 }) };
    expect((await convergence(args, { testThreshold: 0.8, lintThreshold: 0.5 })).status).toBe('converged_success');
    expect((await convergence(args, { testThreshold: 0.8 })).status).toBe('exploring');
  });

  test('a percentage is refused, not taken for a success', async () => {
    expect(await convergence({ history: history(40) })).toEqual({
      success: false,
      code: 'invalid-argument',
      error: 'history[0].test_pass_rate must be from 0 to 1, not 40',
    });
  });

  test('the command takes the history as a flag or on stdin, and flags win', () => {
    const flat = JSON.stringify(history(0.5, 0.5, 0.5));
    expect(loop(folder(), ['convergence', '--history', flat]).stdout).toStartWith('stuck_plateau: ');
    expect(loop(folder(), ['convergence', '--max-iterations', '3'], { input: flat }).stdout).toStartWith(
      'budget_exhausted: ',
    );
    expect(loop(folder(), ['convergence'])).toMatchObject({ status: 2, stderr: expect.stringContaining('--history') });
  });
});

describe('route', () => {
  test.each([
    [{ phase: 'initial' }, 'dev:developer'],
    [{}, 'dev:developer'],
    [{ phase: 'develop', last_outcome: 'success', convergence_status: 'exploring' }, 'dev:developer'],
    [{ phase: 'initial', last_outcome: 'test_fail' }, 'dev:debugger'],
    [{ last_outcome: 'test_fail', convergence_status: 'stuck_plateau' }, 'dev:architect'],
    [{ phase: 'initial', last_outcome: 'success', convergence_status: 'thrashing' }, 'dev:architect'],
  ])('%j goes to %s', async (args, agent) => {
    expect(await route(args)).toEqual({ success: true, agent, reason: expect.stringMatching(/\w/) });
  });

  test('the names are settings', async () => {
    const names = { developer: 'coder', debugger: 'test_engineer', architect: 'planner' };
    const routed = await Promise.all(
      [{}, { last_outcome: 'test_fail' }, { convergence_status: 'thrashing' }].map((args) => route(args, names)),
    );
    expect(routed.map(({ agent }) => agent)).toEqual(Object.values(names));
  });
});
