// The limits of docs/limits.md, each tried at the limit and just past it, under a memory cap.
// After each, the same process must still answer.
import { describe, expect, test } from 'bun:test';
import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { endpoint } from './index/support.ts';
import { cappedProcess } from './support/capped.ts';
import { HANGING_PROJECT, hangingTest, isRunning, until } from './support/hanging.ts';
import { repository, write } from './support/index.ts';

const [KiB, MiB] = [2 ** 10, 2 ** 20];
const CAP_MIB = 768;
const OK = { success: true };
const failure = (code: string) => ({ success: false, code });
const INVALID = failure('invalid-argument');
const TOO_LARGE = failure('too-large');

type Call = ReturnType<typeof cappedProcess>['call'];

function limit(name: string, body: (call: Call, cwd: string) => Promise<void>) {
  test.skipIf(process.platform !== 'linux')(name, async () => {
    const cwd = repository({ 'a.ts': 'export const total = 1;\n' });
    using capped = cappedProcess(cwd, { capMiB: CAP_MIB });
    await body(capped.call, cwd);
    expect(await capped.call('symbols', { file: 'a.ts' })).toMatchObject({ symbolCount: 1 });
  });
}

/** `attempt` answers with `within` for `most`, and with `past` for one more. */
function edge(
  name: string,
  most: number,
  attempt: (size: number, call: Call, cwd: string) => Promise<unknown>,
  past: object,
  within: object = OK,
) {
  limit(`${name}: ${most}`, async (call, cwd) => {
    expect(await attempt(most, call, cwd)).toMatchObject(within);
    expect(await attempt(most + 1, call, cwd)).toMatchObject(past);
  });
}

const times = (count: number, text: (n: number) => string) => Array.from({ length: count }, (_, n) => text(n));

/** ASCII text of exactly `bytes`: `head`, and then `line` over and over. */
const filled = (bytes: number, head: string, line = '// some words to fill the file with\n') =>
  `${head.padEnd(bytes - line.length - ((bytes - head.length) % line.length), line)}${line.trimEnd()}`.padEnd(bytes);

const declaring = (bytes: number) => filled(bytes, 'export const big = 1;\n');

describe('every call', () => {
  const path = (bytes: number) => `${'abcdefg/'.repeat(500)}${'x'.repeat(bytes - 4003)}.ts`;
  const ofPath = (size: number, call: Call) => call('symbols', { file: path(size) });
  // At the limit the path gets as far as the system, whose own limit counts the project's folder too.
  edge('bytes of a path', 4096, ofPath, failure('invalid-path'), failure('io'));

  // The arguments themselves are the first level.
  const lists = (levels: number) => JSON.parse('['.repeat(levels) + ']'.repeat(levels));
  edge('levels of arguments', 127, (size, call) => call('symbols', { file: 'a.ts', deep: lists(size - 1) }), INVALID);

  limit('a file of 8 GiB is refused or passed over, not read', async (call, cwd) => {
    truncateSync(join(write(cwd, { 'huge.ts': '' }), 'huge.ts'), 8192 * MiB);
    expect(await call('symbols', { file: 'huge.ts' })).toMatchObject(TOO_LARGE);
    expect(await call('chunk', { file: 'huge.ts' })).toMatchObject(TOO_LARGE);
    expect(await call('evaluate', { queries: 'huge.ts' })).toMatchObject(TOO_LARGE);
    expect(await call('index')).toMatchObject({ skipped_files: 1 });
    expect((await call('checkpoint', { action: 'save', label: 'a' })).skipped).toHaveLength(1);
  });
});

describe('symbols and chunk', () => {
  for (const tool of ['symbols', 'chunk']) {
    const ofFile = (size, call, cwd) => write(cwd, { 'big.ts': declaring(size) }) && call(tool, { file: 'big.ts' });
    edge(`${tool}, bytes of a file`, 32 * MiB, ofFile, TOO_LARGE);
    const ofSource = (size, call) => call(tool, { file: 'big.ts', source: declaring(size) });
    edge(`${tool}, bytes of a source`, 32 * MiB, ofSource, TOO_LARGE);
  }

  const brackets = (size: number) => `X = ${'['.repeat(size)}${']'.repeat(size)}\n`;
  const chain = (tokens: number) => `X = a${'.b'.repeat(tokens / 2)}\n`;
  const ofRuby = (call: Call, source: string) => call('symbols', { file: 'n.rb', source });
  edge('open brackets', 1000, (size, call) => ofRuby(call, brackets(size)), failure('parse-error'));

  limit('tokens in a chain: 25,000', async (call) => {
    expect(await ofRuby(call, chain(24_980))).toMatchObject({ symbolCount: 1 });
    expect(await ofRuby(call, chain(25_020))).toMatchObject(failure('parse-error'));
  });

  for (const [file, start] of Object.entries({ 'n.ts': 'export const ', 'n.py': '', 'n.rb': '' })) {
    limit(`${file} is cut whole on both sides of those limits`, async (call) => {
      for (const text of [brackets(1000), brackets(1001), chain(24_980), chain(25_020)]) {
        const source = start + text;
        const { chunks } = await call('chunk', { file, source });
        const cut = chunks.map(({ content }) => content).join('');
        expect(cut.replaceAll(/\s/g, '')).toBe(source.replaceAll(/\s/g, ''));
      }
    });
  }

  const nests: Record<string, [open: (n: number) => string, close: string]> = {
    'n.ts': [(n) => `export namespace M${n} {\n`, '}\n'],
    'n.py': [(n) => `${' '.repeat(n)}class M${n}:\n${' '.repeat(n)} pass\n`, ''],
    'n.rb': [(n) => `module M${n}\n`, 'end\n'],
    'n.rs': [(n) => `pub mod m${n} {\n`, '}\n'],
    'N.java': [(n) => `public class M${n} {\n`, '}\n'],
  };
  for (const [file, [open, close]] of Object.entries(nests)) {
    limit(`levels of declarations in ${file}: 64`, async (call) => {
      const outline = (size: number) =>
        call('symbols', { file, source: times(size, open).join('') + close.repeat(size) });
      const { symbolCount, partial = false } = await outline(64);
      expect({ symbolCount, partial }).toEqual({ symbolCount: 64, partial: false });
      const past = await outline(70);
      expect(past.partial).toBe(true);
      expect(past.symbolCount).toBeWithin(64, 70);
    });
  }

  const cuts: [string, number, string, (text: string) => string, (size: number) => string][] = [
    ['a function', 600, 'signature', (text) => `export ${text} {}`, (n) => `${'function f('.padEnd(n - 1, 'a')})`],
    ['a type', 200, 'signature', (text) => `export ${text}`, (n) => 'type T = '.padEnd(n, 'A')],
    ['jsdoc', 300, 'jsdoc', (text) => `${text}\nexport const a = 1;`, (n) => `${'/** '.padEnd(n - 3, 'é')} */`],
  ];
  for (const [name, most, field, declare, textOf] of cuts) {
    limit(`the text of ${name}: ${most}`, async (call) => {
      const shown = async (size: number) =>
        (await call('symbols', { file: 'n.ts', source: declare(textOf(size)) })).symbols[0][field];
      expect(await shown(most)).not.toContain('...');
      const cut = await shown(most + 10);
      expect(cut).toEndWith('...');
      expect(cut.length).toBeLessThanOrEqual(most + '...'.length);
    });
  }
});

describe('testRunner', () => {
  const suite = (cwd: string, ...bodies: string[]) =>
    write(cwd, {
      'package.json': HANGING_PROJECT['package.json'],
      ...Object.fromEntries(bodies.map((body, n) => [`t${n}.test.js`, `require('node:test').test('t', ${body});`])),
    });

  limit('a run past maxTimeoutMs ends, even if it ignores TERM', async (call, cwd) => {
    const stubborn = `process.on('SIGTERM', () => {});${HANGING_PROJECT['hang.test.js']}`;
    write(cwd, { ...HANGING_PROJECT, 'hang.test.js': stubborn });
    const run = await call('test_runner', { timeout_ms: 200_000 }, { maxTimeoutMs: 8000 });
    expect(run).toMatchObject({ ...failure('timeout'), timeout_ms: 8000 });
    const pid = await hangingTest(cwd);
    await until(() => !isRunning(pid));
  });

  edge(
    'selected files',
    2,
    (size, call, cwd) =>
      suite(cwd, ...times(size, () => '() => {}')) &&
      call('test_runner', { scope: 'graph', files: times(size, (n) => `t${n}.test.js`) }, { maxTestFiles: 2 }),
    failure('scope-exceeded'),
  );

  edge(
    'bytes of test_name',
    2000,
    (size, call, cwd) => suite(cwd, '() => {}') && call('test_runner', { test_name: 'x'.repeat(size) }),
    INVALID,
    failure('no-tests-ran'),
  );

  limit('a long message and a flood of output keep their head and tail', async (call, cwd) => {
    const flood = "for (let n = 0; n < 2000; n++) console.log('x'.repeat(10000));";
    suite(cwd, `() => { ${flood} throw new Error('HEAD' + 'é'.repeat(5000) + 'TAIL'); }`);
    const { failures, rawOutput } = await call('test_runner');
    expect(failures[0].message).toMatch(/HEAD.*TAIL/s);
    // The note on what was left out comes on top.
    expect(Buffer.byteLength(failures[0].message)).toBeWithin(3900, 4000 + 64);
    expect(Buffer.byteLength(rawOutput)).toBeWithin(8 * KiB, 16 * KiB + 64);
  });
});

describe('checkpoint', () => {
  const save = (call: Call, label: string, settings = {}) => call('checkpoint', { action: 'save', label }, settings);
  const skipped = async (saving: Promise<any>) => ({ skipped: (await saving).skipped.length });
  const [NONE, ONE] = [{ skipped: 0 }, { skipped: 1 }];

  edge('characters of a label', 100, (size, call) => save(call, 'x'.repeat(size)), INVALID);
  edge('maxFileBytes', 1024 * MiB, (size, call) => save(call, `s${size}`, { maxFileBytes: size }), INVALID);

  const ofBytes = (size, call, cwd) => write(cwd, { big: Buffer.alloc(size, 'ab') }) && skipped(save(call, `s${size}`));
  edge('bytes of a file', 100 * MiB, ofBytes, ONE, NONE);

  const ofDepth = (size, call, cwd) => write(cwd, { [`${'d/'.repeat(size)}f`]: '' }) && skipped(save(call, `s${size}`));
  edge('levels of folders', 200, ofDepth, ONE, NONE);

  limit('checkpoints: 20', async (call) => {
    for (let n = 0; n < 20; n++) expect((await save(call, `s${n}`)).evicted ?? []).toEqual([]);
    expect((await save(call, 'last')).evicted).toEqual(['s0']);
  });

  limit('patch: 32 KiB', async (call, cwd) => {
    await save(call, 'a');
    const diff = (bytes: number) =>
      write(cwd, { 'b.ts': declaring(bytes) }) && call('checkpoint', { action: 'diff', label: 'a' });
    expect((await diff(30 * KiB)).truncated).toBeFalsy();
    const { truncated, patch } = await diff(32 * KiB);
    expect([truncated, patch.at(-1)]).toEqual([true, '\n']);
    expect(patch.length).toBeWithin(31 * KiB, 32 * KiB + 1);
  });

  edge(
    'bytes of a file in patch',
    MiB,
    async (size, call, cwd) => {
      write(cwd, { 'b.ts': declaring(size) });
      await save(call, `s${size}`);
      write(cwd, { 'b.ts': declaring(size).replace('big', 'BIG') });
      const { patch } = await call('checkpoint', { action: 'diff', label: `s${size}` });
      return { named: patch.includes('b.ts'), compared: patch.includes('BIG') };
    },
    { named: true, compared: false },
    { named: true, compared: true },
  );
});

describe('index, search and eval', () => {
  for (const [file, most] of Object.entries({ 'big.ts': 4 * MiB, 'big.md': 512 * KiB })) {
    const attempt = (size, call, cwd) => write(cwd, { [file]: declaring(size) }) && call('index');
    edge(`bytes of ${file}`, most, attempt, { skipped_files: 1 }, { skipped_files: 0 });
  }

  edge(
    'levels of units',
    8,
    (size, call, cwd) => {
      const modules = times(size, (n) => `M${n}`);
      write(cwd, { 'n.rb': modules.map((name) => `module ${name}\n  def a = 1\n`).join('') + 'end\n'.repeat(size) });
      return call('lookup', { identifier: modules.join('::') });
    },
    failure('unit-not-found'),
  );

  const hits = async (call: Call, query: string) => ({ hits: (await call('search', { query })).results.length });
  const words = (count: number) => times(count, (n) => `zq${'bcdfghjk'[n % 8]}${'bcdfghjk'[n >> 3]}`).join(' ');
  edge('words of a query', 64, (size, call) => hits(call, `${words(size - 1)} total`), { hits: 0 }, { hits: 1 });

  limit('bytes of a query: 4 KiB', async (call) => {
    expect(await hits(call, `${'zq'.padEnd(4 * KiB - 5)}total`)).toEqual({ hits: 1 });
    expect(await hits(call, `${'zq'.padEnd(4 * KiB)}total`)).toEqual({ hits: 0 });
  });

  limit('a pattern: 2 MiB compiled, without look-around or backreferences', async (call) => {
    expect(await call('search', { query: '(a{30}){30}', regex: true })).toMatchObject(OK);
    for (const query of ['((a{1000}){1000}){1000}', 'a(?=b)', String.raw`(a)\1`]) {
      expect(await call('search', { query, regex: true })).toMatchObject(INVALID);
    }
  });

  edge('limit of a search', 10_000, (size, call) => call('search', { query: 'total', limit: size }), INVALID);

  edge(
    'units that a walk reaches',
    1000,
    async (size, call, cwd) => {
      write(cwd, Object.fromEntries(times(size - 1, (n) => `u${n}.ts`).map((file) => [file, "import './a';\n"])));
      const { success, truncated = false } = await call('dependents', { identifier: 'a.ts' });
      return { success, truncated };
    },
    { success: true, truncated: true },
    { success: true, truncated: false },
  );

  limit('waiting for another writer', async (call, cwd) => {
    await call('index');
    const holder = Bun.spawn(['flock', '--no-fork', '.swarm/extraction.guard', 'sh', '-c', 'echo held; read end'], {
      cwd,
      stdin: 'pipe',
    });
    await holder.stdout.getReader().read();
    const waited = await call('index', { action: 'rebuild' }).finally(() => holder.stdin.end());
    expect(waited).toMatchObject(failure('locked'));
    await holder.exited;
    expect(await call('index', { action: 'rebuild' })).toMatchObject(OK);
  });

  limit('connecting to a PostgreSQL that never answers', async (call) => {
    using silent = Bun.listen({ hostname: '127.0.0.1', port: 0, socket: { data() {} } });
    const databaseUrl = `postgres://nobody@127.0.0.1:${silent.port}/none`;
    expect(await call('index', {}, { databaseUrl })).toMatchObject(failure('timeout'));
  });

  async function embed(call: Call, behaviour: object, settings = {}) {
    using server = Object.assign(endpoint(), behaviour);
    return await call('index', { action: 'embed', full: true }, { embeddingUrl: server.embeddingUrl, ...settings });
  }

  limit('an embedding endpoint that never answers', async (call) => {
    const silent = { fault: () => new Promise(() => {}) };
    expect(await embed(call, silent, { embeddingTimeoutMs: 500 })).toMatchObject(failure('timeout'));
  });

  for (const [status, code] of [
    [429, 'rate-limited'],
    [503, 'embedding-failed'],
  ] as const) {
    const refusing = (size: number) => ({
      fault: (n: number) => (n <= size ? new Response('', { status }) : undefined),
    });
    edge(`retries after ${status}`, 3, (size, call) => embed(call, refusing(size)), failure(code));
  }

  edge('dimensions', 16_000, (size, call) => embed(call, { dimensions: size }), failure('embedding-failed'));

  limit('an entry of feedback: 64 KiB', async (call) => {
    const rate = (bytes: number) => call('retrieval_rate', { query: 'q', score: 1, comment: 'x'.repeat(bytes) });
    expect(await rate(64 * KiB - 200)).toMatchObject(OK);
    expect(await rate(64 * KiB)).toMatchObject(TOO_LARGE);
  });

  edge(
    'bytes of the feedback file',
    256 * MiB,
    (size, call, cwd) =>
      write(cwd, { '.swarm/feedback.jsonl': Buffer.alloc(size, `${'x'.repeat(1023)}\n`) }) && call('retrieval_explain'),
    TOO_LARGE,
  );
});

describe('the agent loop', () => {
  const start = (args: (size: number) => object) => async (size: number, call: Call) => {
    await call('dev_loop', { action: 'cancel' });
    return call('dev_loop', { action: 'start', task: 'Add up', session_id: 'mine', ...args(size) });
  };
  const starts: [string, number, (size: number) => object][] = [
    ['iterations', 1000, (size) => ({ max_iterations: size })],
    ['bytes of the task', 64 * KiB, (size) => ({ task: 'x'.repeat(size) })],
    ['bytes of the promise', 1000, (size) => ({ completion_promise: 'x'.repeat(size) })],
    ['seconds of a test run', 3000, (size) => ({ test_timeout: size })],
  ];
  for (const [name, most, args] of starts) edge(name, most, start(args), INVALID);

  limit('a test run past test_timeout counts as failing', async (call, cwd) => {
    write(cwd, HANGING_PROJECT);
    await call('dev_loop', { action: 'start', task: 'Add up', session_id: 'mine', verify: true, test_timeout: 1 });
    expect(await call('dev_loop', { action: 'step', session_id: 'mine' })).toMatchObject({ decision: 'block' });
  });

  const toolUse = (id: string, name = 'Bash', input: object = { command: `make ${id}` }) =>
    JSON.stringify({ type: 'assistant', message: { content: [{ type: 'tool_use', id, name, input }] } });
  const toolResult = (id: string, is_error: boolean) =>
    JSON.stringify({
      type: 'user',
      message: { content: [{ type: 'tool_result', tool_use_id: id, is_error, content: `Error: no rule for ${id}` }] },
    });
  const padded = (json: string, bytes: number) => json.slice(0, -1).padEnd(bytes - 1) + json.at(-1);
  const reflect = (call: Call, cwd: string, transcript: string) =>
    write(cwd, { transcript }) && call('reflect', { transcript_path: 'transcript' });

  edge(
    'bytes of a line of a transcript',
    32 * MiB,
    (size, call, cwd) => reflect(call, cwd, `${toolUse('a')}\n${padded(toolUse('b'), size)}\n${toolUse('c')}\n`),
    { tool_calls: 2 },
    { tool_calls: 3 },
  );

  edge(
    'bytes of a transcript that is one document',
    32 * MiB,
    (size, call, cwd) => reflect(call, cwd, padded(`[\n${toolUse('a')}\n]`, size)),
    TOO_LARGE,
    { tool_calls: 1 },
  );

  limit('a transcript of lines may be larger than the memory cap', async (call, cwd) => {
    const line = `${padded(toolResult('none', false), MiB - 1)}\n`;
    write(cwd, { transcript: Buffer.concat([Buffer.alloc((CAP_MIB + 1) * MiB, line), Buffer.from(toolUse('a'))]) });
    expect(await call('reflect', { transcript_path: 'transcript' })).toMatchObject({ tool_calls: 1 });
  });

  limit('successes and failures: 20 each', async (call, cwd) => {
    const name = (n: number) => `target_${'abcdefgh'[n % 8]}${'abcdefgh'[n >> 3]}`;
    const calls = times(50, (n) => `${toolUse(name(n))}\n${toolResult(name(n), n % 2 === 0)}\n`);
    const { successes, failures } = await reflect(call, cwd, calls.join(''));
    expect([successes.length, failures.length]).toEqual([20, 20]);
  });
});
