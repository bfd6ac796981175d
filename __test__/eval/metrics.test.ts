import { expect, test } from 'bun:test';
import { join } from 'node:path';
import { contextCompleteness, mrr, ndcgAt10, precisionAtK, recall, tokenEfficiency } from '@swarm/native';
import { mustRun, pythonEnvironment, root, seeded, testWith } from '../support/index.ts';

test('empty lists score as documented', () => {
  expect([precisionAtK([], ['a']), precisionAtK(['a'], []), precisionAtK(['a'], ['a'], 0)]).toEqual([0, 0, 0]);
  expect([recall(['a'], []), mrr([], ['a']), ndcgAt10(['a'], [])]).toEqual([0, 0, 0]);
  expect([contextCompleteness([], []), contextCompleteness(['a'], ['a', 'b'])]).toEqual([1, 0.5]);
});

test('precision divides by k even when fewer were retrieved', () => {
  expect(precisionAtK(['a', 'b'], ['a', 'b'])).toBe(0.4);
  expect(precisionAtK(['x', 'a', 'b'], ['a', 'b'], 2)).toBe(0.5);
});

test('a unit listed twice counts once', () => {
  expect(precisionAtK(['a', 'a', 'a'], ['a'], 3)).toBeCloseTo(1 / 3);
  expect(recall(['a', 'a'], ['a', 'a', 'b'])).toBe(0.5);
  expect(ndcgAt10(['a', 'a'], ['a'])).toBe(1);
  expect(mrr(['x', 'x', 'a'], ['a'])).toBe(0.5);
});

test('token efficiency stays between 0 and 1', () => {
  const pairs = [
    [50, 200],
    [300, 200],
    [5, 0],
    [-1, 10],
    [NaN, 10],
  ];
  expect(pairs.map(([relevant, total]) => tokenEfficiency(relevant, total))).toEqual([0.25, 1, 0, 0, 0]);
});

const TREC_EVAL = `
import json, sys, pytrec_eval
cases = json.load(sys.stdin)
labels = {str(n): {unit: 1 for unit in case["expected"]} for n, case in enumerate(cases)}
runs = {str(n): {unit: -float(rank) for rank, unit in enumerate(case["retrieved"])} for n, case in enumerate(cases)}
json.dump(pytrec_eval.RelevanceEvaluator(labels, {"P_5", "set_recall", "recip_rank", "ndcg_cut_10"}).evaluate(runs), sys.stdout)
`;

testWith('python3')('the ranking metrics agree with trec_eval on random rankings', () => {
  const random = seeded(7);
  const units = (most: number) => [
    ...new Set(Array.from({ length: 1 + Math.floor(random() * most) }, () => `u${Math.floor(random() * 30)}`)),
  ];
  const cases = Array.from({ length: 500 }, () => ({ retrieved: units(25), expected: units(16) }));
  const python = join(pythonEnvironment('pytrec_eval-terrier==0.5.11'), 'bin/python');
  const theirs = JSON.parse(mustRun(root, [python, '-c', TREC_EVAL], { input: JSON.stringify(cases) }));
  for (const [n, { retrieved, expected }] of cases.entries()) {
    expect(precisionAtK(retrieved, expected, 5)).toBeCloseTo(theirs[n].P_5, 9);
    expect(recall(retrieved, expected)).toBeCloseTo(theirs[n].set_recall, 9);
    expect(mrr(retrieved, expected)).toBeCloseTo(theirs[n].recip_rank, 9);
    expect(ndcgAt10(retrieved, expected)).toBeCloseTo(theirs[n].ndcg_cut_10, 9);
  }
});
