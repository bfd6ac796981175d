// Projects that we did not write: our counts equal the framework's own, and after a source file
// is broken, `graph` selects every test file that then fails.
import { expect, test } from 'bun:test';
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cached, folder, mustRun, npmPackages, pythonEnvironment, run, seeded, write } from '../support/index.ts';
import { listing, manifest, python, runTests } from './support.ts';

const BROKEN_FILES = 30;
const HOUR = 3_600_000;

function copyOf(source: string) {
  const cwd = folder();
  cpSync(source, cwd, { recursive: true });
  return cwd;
}

/** zod's package ships its sources and tests. bun runs vitest's API, and much faster. */
function zod() {
  const cwd = folder();
  cpSync(join(npmPackages('zod@3.25.76'), 'node_modules/zod/src'), join(cwd, 'src'), { recursive: true });
  const paths = {
    zod: ['./src/index.ts'],
    'zod/v4-mini': ['./src/v4/mini/index.ts'],
    'zod/*': ['./src/*/index.ts', './src/*'],
  };
  return write(cwd, {
    'package.json': manifest('bun test'),
    'tsconfig.json': JSON.stringify({ compilerOptions: { paths } }),
  });
}

function boltons() {
  const sdist = cached('boltons-25.0.0', (cwd) => {
    mustRun(cwd, [
      join(python(), 'bin/pip'),
      'download',
      '--quiet',
      '--no-deps',
      '--no-binary=boltons',
      'boltons==25.0.0',
    ]);
    mustRun(cwd, ['tar', 'xf', 'boltons-25.0.0.tar.gz']);
  });
  const cwd = copyOf(join(sdist, 'boltons-25.0.0'));
  // Its conftest.py is older than pytest 9.
  symlinkSync(pythonEnvironment('pytest==8.3.5'), join(cwd, '.venv'));
  return cwd;
}

function semver() {
  const vendored = cached('semver-1.0.26', (cwd) => {
    write(cwd, { 'Cargo.toml': '[package]\nname = "fetch"\n[dependencies]\nsemver = "=1.0.26"', 'src/lib.rs': '' });
    mustRun(cwd, ['cargo', 'vendor', '--quiet']);
  });
  const cwd = copyOf(join(vendored, 'vendor/semver'));
  mustRun(cwd, ['cargo', 'fetch', '--quiet']);
  return cwd;
}

/** The sum of the numbers that stand before `word` in a framework's own summaries. */
function printedCount(output: string, word: string) {
  return [...output.matchAll(new RegExp(String.raw`(\d+) (?:${word})\b`, 'g'))].reduce(
    (sum, [, number]) => sum + Number(number),
    0,
  );
}

test.each([
  ['zod', zod, [process.execPath, 'test'], ['pass', 'fail', 'skip|todo']],
  ['boltons', boltons, ['.venv/bin/python', '-m', 'pytest', '-q'], ['passed', 'failed', 'skipped|xfailed']],
  ['semver', semver, ['cargo', 'test', '--no-fail-fast'], ['passed', 'failed', 'ignored']],
] as const)(
  '%s: the counts are the framework’s own',
  async (name, prepare, command, words) => {
    const cwd = prepare();
    const own = run(cwd, [...command]);
    const summaries = `${own.stdout}\n${own.stderr}`
      .match(/^( \d+ \w+|\d+ (passed|failed).* in .*|test result: .*)$/gm)!
      .join('\n');
    const [passed, failed, skipped] = words.map((word) => printedCount(summaries, word));
    console.log(`${name}: ${passed} passed, ${failed} failed, ${skipped} skipped`);
    expect(passed).toBeGreaterThan(20);
    expect(await runTests(cwd, { timeout_ms: HOUR })).toMatchObject({
      success: own.status === 0,
      passed,
      failed,
      skipped,
    });
  },
  HOUR,
);

test.each([
  ['zod', zod, /^src\/(?!.*(tests|benchmarks)\/).*\.ts$/, `throw new Error('broken');\n`],
  ['boltons', boltons, /^boltons\/.*\.py$/, `raise RuntimeError('broken')\n`],
] as const)(
  '%s: graph selects every test file that a broken source fails',
  async (name, prepare, isSource, breakage) => {
    const cwd = prepare();
    const failing = async () => {
      const { failures, selected, code } = await runTests(cwd, { timeout_ms: HOUR });
      expect(code ?? 'tests-failed').toBe('tests-failed');
      return {
        suite: selected,
        failures: new Map<string, string>(failures.map((it) => [`${it.file} ${it.name}`, it.file])),
      };
    };
    const baseline = await failing();
    const random = seeded(4);
    const drawn = listing(cwd)
      .filter((file) => isSource.test(file))
      .map((file) => ({ file, rank: random() }));
    const sources = drawn.toSorted((a, b) => a.rank - b.rank).slice(0, BROKEN_FILES);
    expect(sources).toHaveLength(BROKEN_FILES);

    let [chosen, needed] = [0, 0];
    for (const { file } of sources) {
      const text = readFileSync(join(cwd, file), 'utf8');
      writeFileSync(join(cwd, file), `${text}\n${breakage}`);
      const { selected } = await runTests(cwd, { scope: 'graph', files: [file], dry_run: true });
      // Some of zod's snapshots fail under bun as they are.
      const fresh = [...(await failing()).failures].filter(([failure]) => !baseline.failures.has(failure));
      const broken = [...new Set(fresh.map(([, failed]) => failed))];
      writeFileSync(join(cwd, file), text);
      expect(selected, file).toEqual(expect.arrayContaining(broken));
      chosen += selected.length;
      needed += broken.length;
    }
    const share = (files: number) => `${((100 * files) / BROKEN_FILES / baseline.suite.length).toFixed(1)}%`;
    console.log(`${name}: selected ${share(chosen)} of ${baseline.suite.length} test files; ${share(needed)} failed`);
    expect(needed).toBeGreaterThan(0);
  },
  HOUR,
);
