// evaluate with our own search: labels, baselines and query sets from git.
import { expect, test } from 'bun:test';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { blog, manyFiles, project, shop } from '../index/support.ts';
import { cli, mustRun, repository, write } from '../support/index.ts';

test('a label may be a file, a declaration, its class or a Ruby constant', async () => {
  const labels = ['./src/session.ts', 'src/session.ts#SessionStore.refresh', 'src/session.ts#SessionStore'];
  const queries = [
    ...labels.map((label) => ({ query: 'refresh', expected_units: [label] })),
    { query: 'full name', expected_units: ['User'] },
  ];
  const { results, warnings } = await project({ ...shop, ...blog }).must('evaluate', { queries });
  expect(results.map((result: any) => result.retrieved_units[0])).toEqual([...labels, 'User']);
  expect([results[0].scores.token_efficiency, warnings]).toEqual([1, []]);
});

test('an expected unit that is not in the index is warned about', async () => {
  const { warnings } = await project(shop).must('evaluate', {
    queries: [{ query: 'sign', expected_units: ['src/gone.ts'] }],
  });
  expect(warnings).toEqual(['queries[0] expects "src/gone.ts", which is not in the index']);
});

test('each baseline sees only what it is meant to', async () => {
  const { must } = project({ ...shop, ...manyFiles(300) });
  const score = async (query: string, label: string) => {
    const { baselines } = await must('evaluate', { queries: [{ query, expected_units: [label] }], baselines: true });
    return Object.fromEntries(Object.entries(baselines).map(([name, scores]: any) => [name, scores.mean_recall]));
  };
  expect(await score('visitor', 'src/session.ts#SessionStore')).toEqual({ grep: 0, random: 0, file_level: 1, bm25: 1 });
  expect(await score('checkout', 'src/cart.ts')).toEqual({ grep: 1, random: 0, file_level: 0, bm25: 0 });
});

test('the random baseline is the same every time, and about as good as chance', async () => {
  const queries = Array.from({ length: 200 }, (_, n) => ({
    query: `q${n}`,
    expected_units: [`lib/m${n % 40}.ts`],
    retrieved: [],
  }));
  const run = async () => (await project(manyFiles(40)).must('evaluate', { queries, baselines: ['random'] })).baselines;
  const first = await run();
  expect(first.random.mean_recall).toBeWithin(0.15, 0.35);
  expect(await run()).toEqual(first);
});

test('--from-git makes queries of the commits that say something about source', () => {
  const cwd = repository(shop);
  const commit = (subject: string, ...paths: string[]) => {
    write(
      cwd,
      Object.fromEntries(paths.map((path) => [path, `${shop[path as 'README.md'] ?? ''}// ${subject.length}\n`])),
    );
    mustRun(cwd, ['git', 'add', '-A']);
    mustRun(cwd, ['git', 'commit', '-qm', subject]);
  };
  commit('fix(cart): round the checkout total (#12)', 'src/cart.ts', 'test/session.test.ts', 'README.md');
  commit('Add a naïve signer', 'src/é.ts');
  commit('Bump the version', 'src/unused.ts');
  commit('Describe the shop at length', 'README.md');
  commit('Rework everything at once', ...Object.keys(manyFiles(5)));
  expect(cli(cwd, ['eval', '--from-git', '--save-queries', 'set.json', '--baselines', 'bm25,grep']).stdout).toMatch(
    /retriever +2[^]*grep[^]*bm25/,
  );
  expect(JSON.parse(readFileSync(join(cwd, 'set.json'), 'utf8')).queries).toEqual([
    { query: 'Add a naïve signer', expected_units: ['src/é.ts'] },
    { query: 'cart round the checkout total', expected_units: ['src/cart.ts'] },
  ]);
});
