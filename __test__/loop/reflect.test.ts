import { describe, expect, test } from 'bun:test';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { devLoop, reflect } from '@swarm/native';
import { folder, run, write } from '../support/index.ts';
import { calls, env, fails, lines, loop, looping, readJson, reads, says, transcriptFile, user } from './support.ts';

const reflectOn = (transcript: object[], more = {}, cwd = folder()) => reflect({ transcript, ...more }, { cwd, env });
const hashOf = async (output: string) => (await reflectOn(fails(output))).error_hash;

test('a reflection says what was tried, what worked and what failed', async () => {
  const cwd = folder();
  const transcript = [
    ...reads(5),
    ...calls('Read', { file_path: 'log.txt' }, 'Error: only a word in a file'),
    ...calls('Agent', { subagent_type: 'dev:developer' }),
    ...calls('Edit', { file_path: 'cart.js' }),
    ...calls('Bash', { command: 'npm run build' }),
    ...fails('\x1b[31mAssertionError: expected 3 to be 4\x1b[0m'),
  ];
  const { success, tool_calls, file, warnings, ...reflection } = await reflectOn(transcript, {}, cwd);
  expect(reflection).toEqual({
    iteration: 1,
    approach: 'Delegated to dev:developer. Changed cart.js. Ran `npm run build`, `npm test`.',
    successes: ['Changed cart.js', '`npm run build` succeeded'],
    failures: ['`npm test` failed: AssertionError: expected 3 to be 4'],
    error_hash: expect.stringMatching(/^[0-9a-f]{16}$/),
    thrashing: false,
    prior_iterations_summary: '',
  });
  expect({ success, tool_calls, warnings, file }).toEqual({
    success: true,
    tool_calls: 10,
    warnings: [],
    file: join(cwd, '.claude/dev-loop/reflections/iteration-1.json'),
  });
  expect(readJson('/', file)).toEqual({ version: 1, ...reflection });
});

test('nine tool calls write no file, and that is no failure', () => {
  const cwd = folder();
  expect(loop(cwd, ['reflect', transcriptFile(reads(9))])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('9 tool calls'),
  });
  expect(readdirSync(cwd)).toEqual([]);
});

test('the summary covers every earlier iteration, in numeric order', async () => {
  const cwd = folder();
  for (let n = 1; n <= 12; n++) await reflectOn([...reads(9), ...fails(`Error: fault ${n}`)], {}, cwd);
  const summary = (await reflectOn([], { iteration: 12 }, cwd)).prior_iterations_summary.split('\n');
  expect(summary).toEqual(
    Array.from({ length: 11 }, (_, n) => expect.stringMatching(`^Iteration ${n + 1}: .*fault ${n + 1}$`)),
  );
});

test('thrashing needs the same error three times running', async () => {
  const prior_reflections = [];
  for (const error of ['Error: a', 'Error: a', 'Error: b', 'Error: b', 'Error: b', '', '', '']) {
    prior_reflections.push(await reflectOn(error ? fails(error) : reads(1), { prior_reflections }));
  }
  expect(prior_reflections.map(({ thrashing }) => thrashing)).toEqual([
    false,
    false,
    false,
    false,
    true,
    false,
    false,
    false,
  ]);
});

test('the error is found in long output, and a pipe does not hide it', async () => {
  const noise = '✓ reports an error politely\n'.repeat(5000);
  const output = `${noise}TypeError: cart.total is not a function\n${noise}Tests: 1 failed, 10000 passed, 10001 total`;
  const { failures } = await reflectOn(calls('Bash', { command: 'cd app && npm test 2>&1 | tee log' }, output));
  expect(failures).toEqual([expect.stringContaining('TypeError: cart.total is not a function')]);
  expect(failures[0]).not.toContain('politely');
});

test('an error that was mended is remembered, but is not the error of the iteration', async () => {
  const mended = await reflectOn([...fails('Error: a'), ...calls('Bash', { command: 'npm test' }, '4 passing (3ms)')]);
  expect(mended).toMatchObject({ failures: ['`npm test` failed: Error: a'], error_hash: null });
});

test('an error that comes again is listed once, as it was last printed', async () => {
  const { failures } = await reflectOn([
    ...fails('Error: a at a.js:1'),
    ...fails('Error: b'),
    ...fails('Error: a at a.js:2'),
  ]);
  expect(failures).toEqual(['`npm test` failed: Error: a at a.js:2', '`npm test` failed: Error: b']);
});

test('a broken line is left out, with a warning', async () => {
  const transcript = `${lines(reads(1))}{"type":"assis\n${lines(reads(1))}`;
  expect(await reflectOn(transcript)).toMatchObject({ tool_calls: 2, warnings: [expect.stringContaining('1 of the')] });
});

describe('the error hash', () => {
  test.each([
    ['line numbers', 'Error: x\n  at f (src/a.js:12:5)', 'Error: x\n  at f (src/a.js:140:17)'],
    ["Python's lines", 'File "a.py", line 3, in f\nKeyError: 1', 'File "a.py", line 31, in f\nKeyError: 1'],
    ["tsc's positions", 'a.ts(3,1): error TS2304', 'a.ts(19,22): error TS2304'],
    ['a code frame', 'Error: x\n> 9 | f()', 'Error: x\n> 10 | f()'],
    ['durations', 'Error: x (12ms) after 1.5 seconds', 'Error: x (1.03s) after 20 seconds'],
    ['addresses', 'Error: <Cart at 0x7f3a9c0012d0>', 'Error: <Cart at 0x55d0c8a1>'],
    ['ports', 'Error: ECONNREFUSED 127.0.0.1:41234', 'Error: ECONNREFUSED 127.0.0.1:50001'],
    ['temporary paths', "ENOENT: open '/tmp/run-a1b2/x.json'", "ENOENT: open '/var/folders/zz/T/tmp9q/y.json'"],
    [
      'temporary paths on Windows',
      'Error: C:\\Users\\a\\AppData\\Local\\Temp\\x1\\f',
      'Error: C:\\Users\\a\\AppData\\Local\\Temp\\y22\\f',
    ],
    ['times', '2026-01-02T03:04:05.678Z Error: x', '2026-01-03T11:12:13.001Z Error: x'],
    ["Rust's thread ids", "thread 'a' (4021) panicked at src/lib.rs:3:5", "thread 'a' (77) panicked at src/lib.rs:9:5"],
    [
      'the counts of the run',
      'Error: x\n==== 1 failed, 3 passed in 0.1s ====',
      'Error: x\n=== 1 failed, 12 passed in 10.2s ===',
    ],
  ])('ignores %s', async (_, first, second) => expect(await hashOf(first)).toBe(await hashOf(second)));

  test.each([
    ['expected 3 to be 4', 'expected 3 to be 5'],
    ['TypeError: a is not a function', 'TypeError: b is not a function'],
    ['Error: x at a.js:1', 'Error: x at b.js:1'],
    ['error TS2304', 'error TS2305'],
    ['status 404', 'status 500'],
    ['Error: 3 failed uploads', 'Error: 3 failed logins'],
  ])('tells %j from %j', async (first, second) => expect(await hashOf(first)).not.toBe(await hashOf(second)));
});

describe("the agent's own test run gives a pass rate", () => {
  async function counted(command: string, output: string) {
    const cwd = looping();
    const { agent } = await devLoop(
      { action: 'step', session_id: 'mine', transcript: calls('Bash', { command }, output) },
      { cwd, env },
    );
    return { agent, ...(await devLoop({ action: 'status' }, { cwd, env })).history[0] };
  }
  const THREE_OF_FOUR = { passed: 3, failed: 1, test_pass_rate: 0.75, measured: false, agent: 'dev:debugger' };

  test.each([
    ['python -m pytest', '=========== 1 failed, 3 passed, 2 warnings in 0.04s ==========='],
    ['npx jest', 'Test Suites: 1 failed, 1 total\nTests:       1 failed, 3 passed, 4 total'],
    ['pnpm vitest run', ' Test Files  1 failed (1)\n      Tests  1 failed | 3 passed (4)'],
    ['./node_modules/.bin/mocha', '  3 passing (9ms)\n  1 failing'],
    [
      'cargo test',
      'test result: ok. 2 passed; 0 failed; 0 ignored\ntest result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s',
    ],
    ['python3 -m unittest', 'Ran 4 tests in 0.001s\n\nFAILED (failures=1)'],
    ['bundle exec rspec', '4 examples, 1 failure'],
  ])('%s', async (command, output) => expect(await counted(command, output)).toMatchObject(THREE_OF_FOUR));

  test.each([
    [['node', '--test'], 'node:test'],
    [[process.execPath, 'test'], 'bun:test'],
  ])('the real output of %p', async (command, module) => {
    const source = `import { test } from '${module}'; for (const n of [0, 1, 2, 3]) test('t' + n, () => { if (!n) throw new Error('x'); });`;
    const { stdout, stderr } = run(folder({ 'a.test.mjs': source }), command);
    expect(await counted('npm test', stdout + stderr)).toMatchObject(THREE_OF_FOUR);
  });

  test('a command that only names a framework is no test run', async () => {
    expect(await counted('cat pytest.log', '1 failed, 3 passed')).toMatchObject({ passed: 0, agent: 'dev:developer' });
  });
});

describe('formats', () => {
  const failure = { failures: ['`npm test` failed: Error: boom'], tool_calls: 1 };
  const input = { command: 'npm test' };
  const part = {
    type: 'tool',
    tool: 'bash',
    state: { status: 'completed', input, output: 'Error: boom', metadata: { exit: 1 } },
  };
  const message = { info: { role: 'assistant' }, parts: [part] };
  const stored = lines([user('Go'), ...fails('Error: boom'), says('Hm.')]);

  test.each([
    ['JSON lines with a BOM, CRLF and blank lines', `\ufeff${stored.replaceAll('\n', '\r\n\r\n')}`],
    ['JSON lines in UTF-16', Buffer.from(`\ufeff${stored}`, 'utf16le')],
    ['JSON lines without a last newline', lines(fails('Error: boom')).trimEnd()],
    ['a stream behind a banner', `[claudish] Model: x\n${stored}${lines([{ type: 'result', result: 'Hm.' }])}`],
    ["OpenCode's messages", JSON.stringify([message])],
    ["OpenCode's export", JSON.stringify({ info: { id: 'ses_1' }, messages: [message] }, null, 2)],
    ["OpenCode's events", lines([{ type: 'tool_use', part }])],
  ])('%s', async (_, content) => {
    expect(await reflect({ transcript_path: transcriptFile(content) }, { cwd: folder(), env })).toMatchObject(failure);
  });

  test("a subagent's calls count, from the file that Claude Code keeps them in", async () => {
    const [delegation, result] = calls('Agent', { subagent_type: 'dev:debugger' });
    const transcript_path = transcriptFile([delegation, { ...result, toolUseResult: { agentId: 'a1' } }]);
    write(join(transcript_path, '..'), {
      'session/subagents/agent-a1.jsonl': lines(fails('Error: boom').map((entry) => ({ ...entry, isSidechain: true }))),
    });
    expect(await reflect({ transcript_path }, { cwd: folder(), env })).toMatchObject({ ...failure, tool_calls: 2 });
  });

  test("test_runner's result is read as a test run", async () => {
    const result = JSON.stringify({
      success: false,
      passed: 1,
      failed: 1,
      failures: [{ name: 't', message: 'Error: boom' }],
    });
    expect((await reflectOn(calls('mcp__swarm__test_runner', {}, result))).failures).toEqual([
      '`test_runner` failed: Error: boom',
    ]);
  });

  test.each([
    [{}, 'invalid-argument'],
    [{ transcript_path: 'nowhere.jsonl' }, 'file-not-found'],
    [{ transcript: 'just\nprose\n' }, 'parse-error'],
    [{ transcript: [{ some: 'thing' }] }, 'parse-error'],
  ])('%j is refused as %s', async (args, code) => {
    const cwd = folder();
    expect(await reflect(args, { cwd, env })).toMatchObject({ success: false, code });
    expect(existsSync(join(cwd, '.claude'))).toBe(false);
  });
});
