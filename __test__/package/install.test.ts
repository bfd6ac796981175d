import { expect, test } from 'bun:test';
import { cpSync, readFileSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { binary } from '../../js/addon.cjs';
import { folder, mustRun, npmPackages, root, run, write } from '../support/index.ts';
import { NPM_INSTALL, envWithoutRust, installedProject, project, tarball } from '../support/tarball.ts';

const bun = process.execPath;
const RUNTIMES = [
  ['Node', 'node'],
  ['Bun', bun],
];
/** A process that does not exit by itself fails on the timeout. */
const asUser = (cwd: string, command: string[]) => mustRun(cwd, command, { env: envWithoutRust, timeout: 120_000 });

test.each(RUNTIMES)('after npm install with no Rust, the main job runs in %s', (_, runtime) => {
  expect(asUser(installedProject(), [runtime, 'main-job.mjs'])).toBe('main job done\n');
});

test('after bun add, the main job runs under bun test', () => {
  const cwd = project([bun, 'add', '--ignore-scripts', tarball()]);
  write(cwd, { 'job.test.js': `import { test } from 'bun:test'; test('job', () => import('./main-job.mjs'), 60000);` });
  expect(asUser(cwd, [bun, 'test'])).toContain('main job done');
});

test.each(RUNTIMES)('ES modules and CommonJS get the names that the types declare, in %s', (_, runtime) => {
  const cwd = write(installedProject(), {
    'names.mjs': `
      import { createRequire } from 'node:module';
      const entry = process.argv[2];
      console.log(JSON.stringify([await import(entry), createRequire(import.meta.url)(entry)].map((api) => Object.keys(api).sort())));
    `,
  });
  for (const [entry, types] of [
    ['@swarm/native', 'index.d.ts'],
    ['@swarm/native/opencode', 'types/opencode.d.ts'],
  ]) {
    const declarations = readFileSync(join(root, types), 'utf8').matchAll(
      /^export (?:declare \w+ |\{ \w+ as |(?=default ))(\w+)/gm,
    );
    const declared = [...new Set([...declarations].map(([, name]) => name))].toSorted();
    expect(JSON.parse(asUser(cwd, [runtime, 'names.mjs', entry]))).toEqual([declared, declared]);
  }
});

test.each(RUNTIMES)(
  'the main job runs in worker threads, and the process then exits by itself, in %s',
  (_, runtime) => {
    const cwd = write(installedProject(), {
      'workers.mjs': `
      import { once } from 'node:events';
      import { Worker } from 'node:worker_threads';
      const work = () => once(new Worker(new URL('main-job.mjs', import.meta.url)), 'exit');
      console.log('exit codes', ...(await Promise.all([work(), work()])).flat(), ...(await work()));
    `,
    });
    expect(asUser(cwd, [runtime, 'workers.mjs'])).toContain('exit codes 0 0 0');
  },
);

test.each(RUNTIMES)('terminating a worker in mid-call does not crash the process, in %s', (_, runtime) => {
  const cwd = write(installedProject(), {
    'busy.mjs': `
      import { parentPort } from 'node:worker_threads';
      import { chunk } from '@swarm/native';
      const source = 'export function f() { return 1; }\\n'.repeat(5000);
      for (let i = 0; i < 8; i++) chunk({ file: 'a.ts', source }, { onProgress() {} });
      parentPort.postMessage('started');
    `,
    'terminate.mjs': `
      import { once } from 'node:events';
      import { Worker } from 'node:worker_threads';
      for (let i = 0; i < 3; i++) {
        const worker = new Worker(new URL('busy.mjs', import.meta.url));
        await once(worker, 'message');
        await worker.terminate();
      }
      const { symbols } = await import('@swarm/native');
      console.log((await symbols({ file: 'a.ts', source: 'export const alive = 1' })).symbols[0].name);
    `,
  });
  expect(asUser(cwd, [runtime, 'terminate.mjs'])).toBe('alive\n');
});

test('the command is installed', () => {
  const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  expect(asUser(installedProject(), ['node_modules/.bin/swarm-native', '--version'])).toBe(`swarm-native ${version}\n`);
});

test('publint and are-the-types-wrong find nothing', () => {
  const bin = join(npmPackages('publint@0.3.25', '@arethetypeswrong/cli@0.18.5'), 'node_modules/.bin');
  expect(mustRun(root, [join(bin, 'publint'), 'run', tarball(), '--strict'])).toContain('All good');
  expect(mustRun(root, [join(bin, 'attw'), tarball()])).toContain('No problems found');
});

test('a TypeScript user gets narrowed results, and tools that OpenCode accepts', () => {
  const cwd = folder({
    'user.mts': `
      import type { Hooks, PluginModule } from '@opencode-ai/plugin';
      import plugin, { checkpoint, symbols, testRunner } from '@swarm/native';
      import { createTools, test_runner } from '@swarm/native/opencode';

      export const line: number | undefined = (await symbols({ file: 'a.ts' })).symbols[0]?.line;
      export const failures: { name: string }[] = (await testRunner()).failures;
      const restored = await checkpoint({ action: 'restore', label: 'a' });
      export const outcome: string = restored.success ? restored.undoLabel : restored.error;
      export const hooks: Hooks = { tool: { ...createTools({ maxTestFiles: 5 }), test_runner } };
      export const module: PluginModule = plugin;
      // @ts-expect-error There is no such action.
      await checkpoint({ action: 'rewind' });
      // @ts-expect-error A definition is not \`any\`.
      export const wrong: number = test_runner;
    `,
  });
  cpSync(join(installedProject(), 'node_modules/@swarm'), join(cwd, 'node_modules/@swarm'), { recursive: true });
  symlinkSync(join(root, 'node_modules/@opencode-ai'), join(cwd, 'node_modules/@opencode-ai'));
  const flags = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', '--target', 'es2022'];
  expect(mustRun(cwd, [join(root, 'node_modules/.bin/tsc'), ...flags, 'user.mts'])).toBe('');
});

test('a staged release finds its binary in the platform package, and says what to do without it', () => {
  const checkout = folder();
  for (const name of ['package.json', 'LICENSE', 'js', 'npm'])
    cpSync(join(root, name), join(checkout, name), { recursive: true });
  const binaries = folder();
  for (const platform of readdirSync(join(root, 'npm')))
    writeFileSync(join(binaries, `swarm-native.${platform}.node`), '');
  cpSync(binary, join(binaries, basename(binary)));
  const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  mustRun(checkout, ['node', join(root, 'scripts/stage-release.mjs'), binaries, `v${version}`]);

  const staged = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));
  expect(Object.keys(staged.optionalDependencies)).toHaveLength(staged.napi.targets.length);
  // The other platforms are not published, so npm must not look for them.
  writeFileSync(join(checkout, 'package.json'), JSON.stringify({ ...staged, optionalDependencies: {} }));
  const platform = basename(binary).split('.')[1];
  const cwd = project([...NPM_INSTALL, tarball(checkout), tarball(join(checkout, 'npm', platform))]);
  expect(asUser(cwd, ['node', 'main-job.mjs'])).toBe('main job done\n');

  rmSync(join(cwd, `node_modules/@swarm/native-${platform}`), { recursive: true });
  expect(run(cwd, ['node', 'main-job.mjs']).stderr).toMatch(/no working binary[^]*darwin-arm64[^]*To build one/);
});
