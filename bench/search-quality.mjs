// NDCG@10 over files for our search, semble and BM25, and then without each ranking signal.
// Each argument is a git repository, whose history makes the queries, or FOLDER=QUERY_SET.json.
import { evaluate } from '@swarm/native';
import { must, semble } from './search/shared.mjs';

/** @import { EvalQuery, ScoredQuery } from '@swarm/native' */

const SIGNALS = 'file chunk names path fileName wholeName folder definition export prefix graph role spread'.split(' ');

if (process.argv.length < 3) console.log('Usage: node bench/search-quality.mjs REPOSITORY|FOLDER=QUERY_SET.json ...');
/** @type {{ cwd: string, queries: EvalQuery[], scores: number[], results: ScoredQuery[] }[]} */
const sets = [];
for (const [cwd, file] of process.argv.slice(2).map((argument) => argument.split('='))) {
  const ours = await must(evaluate({ queries: file, from_git: !file, baselines: ['bm25'] }, { cwd }));
  const queries = ours.results.map(({ query, expected_units }) => ({ query, expected_units }));
  const { files } = semble(
    cwd,
    queries.map(({ query }) => query),
    30,
  );
  const peer = await must(evaluate({ queries: queries.map((query, n) => ({ ...query, retrieved: files[n] })) }));
  const scores = [ours.aggregates, peer.aggregates, ours.baselines.bm25].map((means) => means.mean_ndcg_at_10);
  console.log(
    `${cwd}: ${queries.length} queries; ours, semble, BM25: ${scores.map((score) => score.toFixed(3)).join(', ')}`,
  );
  sets.push({ cwd, queries, scores, results: ours.results });
}

/** @type {(values: number[]) => number} */
const mean = (values) => values.reduce((a, b) => a + b, 0) / values.length;

if (sets.length > 0) {
  console.log(
    `Mean of ours, semble, BM25: ${[0, 1, 2].map((side) => mean(sets.map(({ scores }) => scores[side])).toFixed(3)).join(', ')}`,
  );
  for (const signal of SIGNALS) {
    const changes = [];
    for (const { cwd, queries, results } of sets) {
      const without = await must(evaluate({ queries }, { cwd, weights: { [signal]: 0 } }));
      changes.push(...without.results.map(({ scores }, n) => scores.ndcg_at_10 - results[n].scores.ndcg_at_10));
    }
    const change = mean(changes);
    const margin = 1.96 * Math.sqrt(mean(changes.map((one) => (one - change) ** 2)) / changes.length);
    console.log(`Without ${signal.padEnd(16)} ${change.toFixed(4).padStart(7)} ± ${margin.toFixed(4)}`);
  }
}
