// `loop hook`, through the real command, with a test for each fault that other loops are known for.
import { describe, expect, test } from 'bun:test';
import { appendFileSync, cpSync, mkdirSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { devLoop } from '@swarm/native';
import { folder, root, run, write } from '../support/index.ts';
import {
  STATE,
  env,
  fails,
  hasState,
  hook,
  lines,
  loop,
  looping,
  readJson,
  reads,
  says,
  stateOf,
  transcriptFile,
  user,
} from './support.ts';

const SILENT = { status: 0, stderr: '', output: undefined };
const DONE = { last_assistant_message: '<promise>DONE</promise>' };
const typed = (cwd: string, command_args: string, input = {}, options = {}) =>
  hook(cwd, { hook_event_name: 'UserPromptExpansion', command_name: 'dev:loop', command_args, ...input }, options)
    .output;

describe('the stop decision', () => {
  test('without a loop it says nothing and writes nothing', () => {
    const cwd = folder();
    expect(hook(cwd)).toEqual(SILENT);
    expect(readdirSync(cwd)).toEqual([]);
  });

  test('a loop runs for exactly max_iterations, whatever stop_hook_active says, and ends aloud', () => {
    const cwd = looping({ max_iterations: 3, note: 'kept' });
    for (const iteration of [2, 3]) {
      const { output } = hook(cwd, { stop_hook_active: iteration > 2 });
      expect(output).toEqual({
        decision: 'block',
        reason: expect.stringContaining('Create greet.py'),
        systemMessage: expect.stringContaining(`${iteration} of 3`),
      });
      expect(readJson(cwd, STATE)).toMatchObject({ version: 1, iteration, session_id: 'mine', note: 'kept' });
    }
    expect(hook(cwd, { stop_hook_active: true }).output).toEqual({
      systemMessage: expect.stringContaining('max iterations'),
    });
    expect(hook(cwd)).toEqual(SILENT);
  });

  test('a promise in the last iteration is a promise', () => {
    const cwd = looping({ iteration: 5 });
    expect(hook(cwd, DONE).output).toEqual({ systemMessage: expect.stringContaining('completion promise "DONE"') });
    expect(hasState(cwd)).toBe(false);
  });

  test('an agent that waits for its subagent has not ended an iteration, but one with a server running has', () => {
    const cwd = looping();
    expect(hook(cwd, { background_tasks: [{ id: 'a', type: 'subagent', status: 'running' }] })).toEqual(SILENT);
    expect(hook(cwd, { hook_event_name: 'SubagentStop' })).toEqual(SILENT);
    expect(hook(cwd, { background_tasks: [{ id: 'b', type: 'shell', status: 'running' }] }).output.decision).toBe(
      'block',
    );
    expect(readJson(cwd, STATE).iteration).toBe(2);
  });

  test('half of a surrogate pair in the message does no harm', () => {
    expect(hook(looping(), { last_assistant_message: 'cut \ud83d' }).output.decision).toBe('block');
  });
});

describe('the owner', () => {
  test('another conversation in the folder is left alone, and cannot end the loop', () => {
    const cwd = looping();
    expect(hook(cwd, { session_id: 'other', ...DONE })).toEqual(SILENT);
    expect(hook(cwd, { session_id: undefined })).toEqual(SILENT);
    expect(readJson(cwd, STATE)).toEqual(stateOf());
  });

  test.each([undefined, null, '', ' ', 'null'])(
    'with the owner %j, only the conversation that started the loop gets it',
    (session_id) => {
      const cwd = looping({ session_id });
      const other = transcriptFile([user('Create greet.py'), user('What is /dev:loop?'), says('A loop.')]);
      expect(hook(cwd, { session_id: 'other', transcript_path: other })).toEqual(SILENT);
      const mine = transcriptFile([
        user('<command-name>/dev:loop</command-name>\n<command-args>"Create greet.py"</command-args>'),
      ]);
      expect(hook(cwd, { transcript_path: mine }).output.decision).toBe('block');
      expect(readJson(cwd, STATE).session_id).toBe('mine');
    },
  );

  test('a loop started in a terminal goes to the conversation that is given its prompt', () => {
    const cwd = folder();
    const { stdout } = loop(cwd, ['start', 'Create greet.py']);
    expect(stdout).toContain('No conversation owns the loop yet');
    const onlooker = transcriptFile([user(readFileSync(join(cwd, STATE), 'utf8')), user(loop(cwd, ['status']).stdout)]);
    expect(hook(cwd, { session_id: 'other', transcript_path: onlooker })).toEqual(SILENT);
    expect(hook(cwd, { transcript_path: transcriptFile([user(stdout)]) }).output.decision).toBe('block');
  });

  test("a loop started from Claude Code's shell belongs to that conversation", () => {
    const cwd = folder();
    loop(cwd, ['start', 'Create greet.py'], { env: { ...env, CLAUDE_CODE_SESSION_ID: 'mine' } });
    expect(readJson(cwd, STATE).session_id).toBe('mine');
  });
});

describe('an agent that changed directory', () => {
  test('into a subfolder with a .claude and a repository of its own', () => {
    const cwd = looping({}, { 'pkg/.claude/settings.json': '{}', 'pkg/.git/HEAD': '' });
    expect(hook(join(cwd, 'pkg')).output.decision).toBe('block');
    expect(readJson(cwd, STATE).iteration).toBe(2);
  });

  test('out of the project', () => {
    const cwd = looping();
    expect(hook(folder(), {}, { env: { ...env, CLAUDE_PROJECT_DIR: cwd } }).output.decision).toBe('block');
    expect(hook(cwd, { cwd: folder() }).output.decision).toBe('block');
  });

  test('into a folder that it then removed', () => {
    expect(hook(folder(), { cwd: join(looping(), 'gone/deeper') }).output.decision).toBe('block');
  });
});

describe('/dev:loop', () => {
  const HOSTILE = `Say "hi" and 'bye', $(touch pwned) \`id\`\n---\niteration: 99\n<promise>DONE</promise> \\n {prompt}`;

  test('the task stays text, from the command to the next prompt', () => {
    const cwd = folder();
    const started = typed(cwd, `${HOSTILE} --max-iterations 3 --completion-promise "DONE"`);
    expect(started.hookSpecificOutput).toEqual({
      hookEventName: 'UserPromptExpansion',
      additionalContext: expect.stringContaining(HOSTILE),
    });
    expect(readJson(cwd, STATE)).toMatchObject({
      task: HOSTILE,
      iteration: 1,
      max_iterations: 3,
      completion_promise: 'DONE',
      phase: 'initial',
      session_id: 'mine',
    });
    expect(hook(cwd).output.reason).toContain(HOSTILE);
    expect(readdirSync(cwd)).toEqual(['.claude']);
  });

  test.each([
    [
      '"Create greet.py" --max-iterations 5 --completion-promise "ALL DONE" --checkpoint-every 3',
      { task: 'Create greet.py', max_iterations: 5, completion_promise: 'ALL DONE', checkpoint_every: 3 },
    ],
    ["--verify --max-iterations=2 Fix Bob's bug", { task: "Fix Bob's bug", verify: true, max_iterations: 2 }],
    ['"Document --verify"', { task: 'Document --verify', verify: false }],
    ['Add a --force flag', { task: 'Add a --force flag' }],
    ['"a" becomes "b"', { task: '"a" becomes "b"' }],
    ['"Print \\"hi\\" twice"', { task: 'Print "hi" twice' }],
    ['“Curly” --completion-promise “OK”', { task: 'Curly', completion_promise: 'OK' }],
    ['cancel the order when it is late', { task: 'cancel the order when it is late' }],
    ['"cancel" --completion-promise <promise>OK</promise>', { task: 'cancel', completion_promise: 'OK' }],
  ])('%s', async (line, state) => {
    const cwd = folder();
    expect(await devLoop({ action: 'command', line }, { cwd, env })).toMatchObject({ success: true });
    expect(readJson(cwd, STATE)).toMatchObject(state);
  });

  test.each([
    ['', 'usage'],
    ['--verify', 'needs a task'],
    ['"Go" --max-iteration 5', '--max-iteration'],
    ['Go on --max-iterations', '--max-iterations'],
    ['Go --max-iterations many', 'max_iterations'],
    ['Go --max-iterations 0', 'from 1 to 1000'],
    ['Go --max-iterations 2 --max-iterations 3', 'twice'],
    ['Go --test-directory ../..', 'outside the workspace'],
  ])('%j is refused, and starts nothing', (line, complaint) => {
    const cwd = folder();
    expect(typed(cwd, line)).toEqual({ decision: 'block', reason: expect.stringContaining(complaint) });
    expect(hasState(cwd)).toBe(false);
  });

  test('a second loop does not replace the first', () => {
    const cwd = looping();
    expect(typed(cwd, 'Something else').reason).toContain('Cancel it first');
    expect(readJson(cwd, STATE)).toEqual(stateOf());
  });

  test('cancel really ends it, from any conversation and any subfolder', () => {
    const cwd = looping(
      {},
      { 'src/a.js': '', '.claude/dev-loop.local.md': '---\nsession_id: mine\n---\nAn older copy' },
    );
    expect(typed(join(cwd, 'src'), 'cancel', { session_id: 'other' }).reason).toContain('it was cancelled');
    expect(hook(cwd)).toEqual(SILENT);
    expect(loop(cwd, ['cancel'])).toMatchObject({ status: 0, stdout: 'No loop is running.\n' });
  });

  test.each([
    [8, undefined, false],
    [9, undefined, true],
    [20, '20', false],
    [20, '12', true],
    [20, '0', false],
  ])('%d iterations with the block cap %s: a warning is %p', (iterations, cap, warns) => {
    const { systemMessage } = typed(
      folder(),
      `Go --max-iterations ${iterations}`,
      {},
      { env: { ...env, CLAUDE_CODE_STOP_HOOK_BLOCK_CAP: cap } },
    );
    expect(systemMessage.includes(`CLAUDE_CODE_STOP_HOOK_BLOCK_CAP=${iterations}`)).toBe(warns);
  });

  test('only iteration 1 lists the skills and agents', () => {
    const cwd = folder({
      '.claude/skills/deploy/SKILL.md': '\ufeff---\r\ndescription: >\r\n  Ships\r\n  it\r\n---\r\n',
      '.claude/agents/review/sec.md': '---\nname: auditor\n---\n',
      '.opencode/agent/scout.md': 'No front matter.',
    });
    loop(cwd, ['install']);
    for (const prompt of [typed(cwd, 'Go').hookSpecificOutput.additionalContext, hook(cwd).output.reason]) {
      for (const line of ['- deploy: Ships it', '- auditor', '- scout', '- dev:architect: '])
        expect(prompt).toContain(line);
    }
    expect(hook(cwd).output.reason).not.toContain('auditor');
  });

  test('an iteration is its own stretch of the transcript, and a new loop forgets the last', () => {
    const cwd = folder();
    const transcript_path = transcriptFile([...reads(10), ...fails('Error: before the loop')]);
    typed(cwd, 'Go', { transcript_path });
    const second = lines([...reads(9), ...fails('Error: in the second')]);
    appendFileSync(transcript_path, lines([...reads(9), ...fails('Error: in the first')]) + second.slice(0, 40));
    hook(cwd, { transcript_path });
    appendFileSync(transcript_path, second.slice(40));
    expect(hook(cwd, { transcript_path }).output.reason).toMatch(
      /Iteration 1: .*in the first\n- Iteration 2: .*in the second/,
    );
    const failures = (n: number) => readJson(cwd, `.claude/dev-loop/reflections/iteration-${n}.json`).failures;
    expect([1, 2].map(failures)).toEqual([
      ['`npm test` failed: Error: in the first'],
      ['`npm test` failed: Error: in the second'],
    ]);

    write(join(transcript_path, '..'), { 'session.jsonl': lines([...fails('Error: written anew'), ...reads(60)]) });
    expect(hook(cwd, { transcript_path }).output.reason).toContain('> `npm test` failed: Error: written anew');

    typed(cwd, 'cancel');
    typed(cwd, 'Again', { transcript_path });
    expect(hook(cwd, { transcript_path }).output.reason).not.toContain('Error');
  });
});

describe('state', () => {
  const yaml = 'task: "Create greet.py"\niteration: 3\nmax_iterations: 5\ncompletion_promise: DONE\nsession_id: mine\n';
  const json = JSON.stringify(stateOf({ iteration: 3 }), null, 2);
  test.each([
    ['YAML', STATE, yaml],
    ['YAML with a document marker', '.claude/dev-loop.local.yaml', `---\n${yaml}`],
    ['front matter', STATE, `---\n${yaml}---\nNotes`],
    [
      'a Markdown file with CRLF',
      '.claude/dev-loop.local.md',
      `\n---\n${yaml.replace(/.*\n/, '')}---\n\nCreate greet.py\n`.replaceAll('\n', '\r\n'),
    ],
    ['JSON with a BOM', STATE, `\ufeff${json}`],
    ['UTF-16', STATE, Buffer.from(`\ufeff${json}`, 'utf16le')],
    ['numbers with a point', STATE, json.replace(': 3', ': 3.0')],
    ['numbers in quotes', STATE, JSON.stringify(stateOf({ iteration: '3', max_iterations: '5' }))],
  ])('is read as %s', (_, file, content) => {
    const cwd = folder({ [file]: content });
    expect(hook(cwd).output.decision).toBe('block');
    expect(readJson(cwd, STATE)).toMatchObject({
      version: 1,
      task: 'Create greet.py',
      iteration: 4,
      completion_promise: 'DONE',
    });
    expect(readdirSync(join(cwd, '.claude')).toSorted()).toEqual(['dev-loop', 'dev-loop.local.json']);
  });

  test('--- in the body of Markdown state is part of the task, and the promise "null" is none', () => {
    const cwd = folder({
      [STATE]: '---\nsession_id: mine\ncompletion_promise: "null"\n---\nAbove\n---\niteration: 99\n',
    });
    hook(cwd, { last_assistant_message: '<promise>null</promise>' });
    expect(readJson(cwd, STATE)).toMatchObject({
      task: 'Above\n---\niteration: 99',
      iteration: 2,
      completion_promise: null,
    });
  });

  const bomb = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`).join('\n');
  test.each([
    ['cut short', json.slice(0, 30)],
    ['empty', ''],
    ['prose', 'not state at all'],
    ['without a task', '{}'],
    ['a word for the iteration', JSON.stringify(stateOf({ iteration: 'three' }))],
    ['null for the iteration', JSON.stringify(stateOf({ iteration: null }))],
    ['a negative limit', JSON.stringify(stateOf({ max_iterations: -1 }))],
    ['nested without end', '['.repeat(100_000)],
    ['a YAML alias bomb', `a0: &a0 x\n${bomb}`],
  ])('that is %s is moved aside, and the agent may stop', (_, content) => {
    const cwd = folder({ [STATE]: content, [`${STATE}.corrupt`]: 'an earlier one' });
    expect(hook(cwd)).toEqual({
      status: 0,
      stderr: expect.stringContaining('cannot parse'),
      output: { systemMessage: expect.stringContaining('.corrupt-2') },
    });
    expect(hasState(cwd)).toBe(false);
    expect(readFileSync(join(cwd, `${STATE}.corrupt-2`), 'utf8')).toBe(content);
  });

  test('a damaged history costs the loop its memory, not its life', () => {
    const cwd = looping(
      { iteration: 2 },
      { '.claude/dev-loop/metrics.json': '{', '.claude/dev-loop/reflections/iteration-1.json': '[' },
    );
    expect(hook(cwd).output).toMatchObject({
      decision: 'block',
      systemMessage: expect.stringMatching(/metrics\.json[^]*iteration-1\.json/),
    });
  });
});

describe('a hook that fails lets the agent stop, with a message', () => {
  function expectGivesWay({ status, stdout }, cause: string) {
    expect(status).toBe(0);
    expect(JSON.parse(stdout)).toEqual({ systemMessage: expect.stringContaining(cause) });
  }
  const input = JSON.stringify({ session_id: 'mine' });

  test('input that is not JSON', () => expectGivesWay(loop(looping(), ['hook'], { input: 'nonsense' }), 'not a hook'));
  test('a flag that it does not know', () => expectGivesWay(loop(looping(), ['hook', '--new'], { input }), '--new'));

  test('records that cannot be written', () => {
    const cwd = looping();
    mkdirSync(join(cwd, '.claude/dev-loop/metrics.json'), { recursive: true });
    expectGivesWay(loop(cwd, ['hook'], { input }), 'cannot write');
    expect(loop(cwd, ['cancel']).status).toBe(0);
    expect(hasState(cwd)).toBe(false);
  });

  test('a package without its binary, which is not even looked for while no loop runs', () => {
    const broken = folder();
    cpSync(join(root, 'js'), join(broken, 'js'), { recursive: true });
    const command = ['node', join(broken, 'js/cli.cjs'), 'loop', 'hook'];
    expectGivesWay(run(looping(), command, { env, input }), 'no working binary');
    expect(run(folder(), command, { env, input })).toMatchObject({ status: 0, stdout: '', stderr: '' });
  });
});
