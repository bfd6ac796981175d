// NDCG@10 over files for our search, semble and BM25, and then without each ranking signal.
// Each argument is a git repository, whose history makes the queries, or FOLDER=QUERY_SET.json.
// A folder in which `swarm-native index embed` has been run is also scored with its vectors.
import { evaluate, index } from '@swarm/native';
import { must, semble } from './search/shared.mjs';

/** @import { EvalQuery, ScoredQuery } from '@swarm/native' */

const SIGNALS = 'file chunk names path fileName wholeName definition prefix graph role spread'.split(' ');
/** Each signal turned off, and those that are off or all but off by default turned on. */
const CHANGES = [...SIGNALS.map((signal) => ({ [signal]: 0 })), { folder: 0.3 }, { export: 0.3 }];
const NO_MODEL = { embedding: 0 };

if (process.argv.length < 3) console.log('Usage: node bench/search-quality.mjs REPOSITORY|FOLDER=QUERY_SET.json ...');
/** @type {{ cwd: string, queries: EvalQuery[], scores: number[], results: ScoredQuery[] }[]} */
const sets = [];
for (const [cwd, file] of process.argv.slice(2).map((argument) => argument.split('='))) {
  const ours = await must(
    evaluate({ queries: file, from_git: !file, baselines: ['bm25'] }, { cwd, weights: NO_MODEL }),
  );
  const queries = ours.results.map(({ query, expected_units }) => ({ query, expected_units }));
  const { files } = semble(
    cwd,
    queries.map(({ query }) => query),
    30,
  );
  const peer = await must(evaluate({ queries: queries.map((query, n) => ({ ...query, retrieved: files[n] })) }));
  const { model } = await must(index({ action: 'status' }, { cwd }));
  const hybrid = model ? [(await must(evaluate({ queries }, { cwd }))).aggregates] : [];
  const scores = [ours.aggregates, peer.aggregates, ours.baselines.bm25, ...hybrid].map(
    (means) => means.mean_ndcg_at_10,
  );
  console.log(
    `${cwd}: ${queries.length} queries; ours, semble, BM25, with vectors: ${scores.map((score) => score.toFixed(3)).join(', ')}`,
  );
  sets.push({ cwd, queries, scores, results: ours.results });
}

/** @type {(values: number[]) => number} */
const mean = (values) => values.reduce((a, b) => a + b, 0) / values.length;

if (sets.length > 0) {
  console.log(
    `Mean: ${sets[0].scores.map((_, side) => mean(sets.map(({ scores }) => scores[side])).toFixed(3)).join(', ')}`,
  );
  for (const weights of CHANGES) {
    const changes = [];
    for (const { cwd, queries, results } of sets) {
      const without = await must(evaluate({ queries }, { cwd, weights: { ...NO_MODEL, ...weights } }));
      changes.push(...without.results.map(({ scores }, n) => scores.ndcg_at_10 - results[n].scores.ndcg_at_10));
    }
    const change = mean(changes);
    const margin = 1.96 * Math.sqrt(mean(changes.map((one) => (one - change) ** 2)) / changes.length);
    console.log(`With ${JSON.stringify(weights).padEnd(18)} ${change.toFixed(4).padStart(7)} ± ${margin.toFixed(4)}`);
  }
}
