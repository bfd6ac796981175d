// The loop in real OpenCode, against scripted models on loopback.
import { describe, expect, test } from 'bun:test';
import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import plugin from '@swarm/native';
import { until } from '../support/hanging.ts';
import { cliPath, folder, repository, root } from '../support/index.ts';
import { opencodeBinary, opencodeEnv, runBeside, scriptedModel, serveOpencode } from '../support/opencode.ts';
import { type Script, honest, lazy, nextMove, textOf } from './scripts.ts';
import { STATE, looping, readJson, testedProject } from './support.ts';

function modelOf(script: Script, generation = 1) {
  return scriptedModel(({ messages }) => {
    const { move, brief } = nextMove(
      script,
      messages.map(({ role, content }) => (role === 'assistant' ? null : role === 'user' ? textOf(content) : '')),
    );
    if (typeof move === 'string') return move;
    if ('shell' in move)
      return { tool: generation === 1 ? 'bash' : 'shell', args: { command: move.shell, description: 'A step' } };
    const agent = { [generation === 1 ? 'subagent_type' : 'agent']: move.delegate };
    return { tool: generation === 1 ? 'task' : 'subagent', args: { ...agent, description: 'A step', prompt: brief } };
  });
}

async function runSuite(script: Script) {
  using model = modelOf(script);
  const env = { ...opencodeEnv(model.baseURL, {}), PATH: dirname(opencodeBinary()) + delimiter + process.env.PATH };
  const flags = [
    '--layer',
    'e2e',
    '--driver',
    'opencode',
    '--models',
    'mock/scripted',
    '--parallel',
    '3',
    '--out',
    folder(),
    '--json',
  ];
  const { status, stdout, stderr } = await runBeside(folder(), ['node', cliPath, 'loop', 'suite', ...flags], env);
  expect(stderr).toBe('');
  return { status, report: JSON.parse(stdout), requests: model.requests };
}

describe('the end-to-end layer', () => {
  test('passes whole with a model that does the work', async () => {
    const { status, report, requests } = await runSuite(honest);
    expect(report.results.filter(({ passed }) => !passed)).toEqual([]);
    expect({ status, e2e: report.e2e }).toEqual({ status: 0, e2e: { passed: 10, total: 10 } });

    const project = (id: string) => join(report.run_dir, 'e2e/mock_scripted', id, 'project');
    const metrics = (id: string) => readJson(project(id), '.claude/dev-loop/metrics.json');
    expect(metrics('e2e-loop-iterate-02').iteration).toBe(2);
    expect(metrics('e2e-converge-exit-08').history).toMatchObject([
      { test_pass_rate: 0, next_agent: 'dev:debugger' },
      { test_pass_rate: 1 },
    ]);
    // The subagent did this work, in a session of its own.
    expect(readJson(project('e2e-reflect-written-05'), '.claude/dev-loop/reflections/iteration-1.json')).toMatchObject({
      approach: expect.stringContaining('Delegated to dev:developer'),
      failures: [expect.stringContaining('66 !== 99')],
    });
    expect(JSON.stringify(requests)).toContain('You carry out one iteration of a longer task.');
  });

  test('fails a model that only claims to', async () => {
    const { status, report } = await runSuite(lazy);
    expect({ status, success: report.success }).toEqual({ status: 1, success: false });
    expect(report.results.filter(({ passed }) => !passed).map(({ id }) => id.slice(-2))).toEqual([
      '01',
      '02',
      '04',
      '05',
      '06',
      '08',
      '09',
    ]);
    expect(report.reasons).toContain('mock/scripted must pass e2e-loop-max-iter-04');
  });
});

test('loop run reads the events of opencode run', async () => {
  const cwd = repository();
  using model = modelOf((prompt) =>
    prompt.includes('no-such-file') ? ['<promise>DONE</promise>'] : [{ shell: 'cat no-such-file' }, 'Hm.'],
  );
  const agent = [opencodeBinary(), 'run', '--format', 'json', '{prompt}'];
  const command = ['node', cliPath, 'loop', 'run', 'Go', '--completion-promise', 'DONE', '--json', '--', ...agent];
  const { stdout } = await runBeside(cwd, command, opencodeEnv(model.baseURL, {}));
  expect(JSON.parse(stdout)).toMatchObject({ outcome: 'promise', iteration: 2 });
});

test('OpenCode 1: the task stays text, an interrupt pauses the loop, and other sessions are left alone', async () => {
  const cwd = repository();
  const task = 'Explain !`touch pwned` and $ARGUMENTS';
  using model = modelOf((prompt) =>
    prompt.includes('Iteration 2 of') ? [{ shell: 'touch waiting; sleep 200' }, '<promise>DONE</promise>'] : ['Hm.'],
  );
  await using server = await serveOpencode(cwd, opencodeEnv(model.baseURL, { plugin: [root] }));
  const [mine, other] = [await server.newSession(), await server.newSession()];
  await server.post(`/session/${mine}/command`, {
    command: 'dev:loop',
    arguments: `${task} --completion-promise DONE`,
  });
  await until(() => existsSync(join(cwd, 'waiting')));
  await server.post(`/session/${mine}/abort`);
  await server.prompt(other, 'Hello');
  expect(readJson(cwd, STATE)).toMatchObject({ task, iteration: 2, session_id: mine });
  expect(existsSync(join(cwd, 'pwned'))).toBe(false);

  await server.prompt(mine, 'Go on.');
  const lastText = async (id: string) =>
    (await (await fetch(`${server.url}/session/${id}/message?limit=1`)).json())[0].parts.find(({ text }) => text)?.text;
  await until(async () => (await lastText(mine))?.startsWith('Loop ended'));
  expect(await lastText(mine)).toStartWith('Loop ended in iteration 2 of 8: the agent made its completion promise');
  expect(await lastText(other)).toBe('Hm.');
});

test('OpenCode 1: a stop counts once, however late or often it is reported', async () => {
  const directory = looping();
  const sent: string[] = [];
  let info: object;
  const session = {
    get: async () => ({ data: {} }),
    messages: async () => ({ data: [{ info, parts: [{ type: 'text', text: 'Hm.' }] }] }),
    promptAsync: async ({ body }) => sent.push(body.parts[0].text),
  };
  const { event } = await plugin.server({ client: { session, tui: { showToast: async () => {} } }, directory });
  const idle = () => event({ event: { type: 'session.idle', properties: { sessionID: 'mine' } } });

  for (const role of ['user', 'assistant']) {
    info = { id: role, role, time: { created: 1 } };
    await idle();
  }
  expect(sent).toEqual([]);

  info = { id: 'assistant', role: 'assistant', time: { created: 1, completed: 2 } };
  await Promise.all([idle(), idle()]);
  await idle();
  expect(sent).toEqual([expect.stringContaining('Iteration 2 of 5')]);
  expect(readJson(directory, STATE).iteration).toBe(2);
});

test('OpenCode 2: a false promise is sent back, the debugger is delegated to, and a loop that fails gives way', async () => {
  const { cwd } = testedProject();
  const DONE = '<promise>DONE</promise>';
  const mend = [
    { delegate: 'dev:debugger' },
    { shell: 'node --test' },
    { shell: 'echo "module.exports = 4" > level.js' },
    DONE,
  ];
  const spoil = [{ shell: 'cd .claude/dev-loop && rm metrics.json && mkdir metrics.json' }];
  const script: Script = (prompt) =>
    prompt.includes('Spoil') ? spoil : prompt.includes('out of reach') ? mend : [DONE];
  using model = modelOf(script, 2);
  const env = { ...opencodeEnv(model.baseURL, { plugin: [root] }), OPENCODE_SERVER_PASSWORD: 'test' };
  await using server = await serveOpencode(cwd, env, 2);
  async function api(path: string, body?: object) {
    const headers = { 'content-type': 'application/json', authorization: `Basic ${btoa('opencode:test')}` };
    const response = await fetch(`${server.url}/api/session${path}`, {
      method: body ? 'POST' : 'GET',
      headers,
      body: JSON.stringify(body),
    });
    const text = await response.text();
    expect(response.ok, text).toBe(true);
    return text && JSON.parse(text).data;
  }
  const { id } = await api('', { location: { directory: cwd } });
  const turns = async () => (await api(`/${id}/context`)).filter(({ type }) => type === 'idle').length;
  async function enter(text: string) {
    const before = await turns();
    await api(`/${id}/command`, { name: 'dev:loop', text });
    await until(async () => (await turns()) > before);
    return JSON.stringify(await api(`/${id}/context`));
  }
  expect(await enter('"Reach level 4" --verify --completion-promise DONE')).toContain('Loop ended in iteration 2 of 8');

  expect(readJson(cwd, '.claude/dev-loop/metrics.json')).toMatchObject({
    outcome: 'promise',
    history: [
      { passed: 0 },
      { passed: 4, summary: expect.stringContaining('Delegated to dev:debugger. Ran `node --test`') },
    ],
  });
  expect(JSON.stringify(model.requests)).toContain('Tests fail, and you find out why.');
  expect(await enter('status')).toContain('Pass rate');
  expect((await enter('Spoil the records')).match(/"description":"The loop failed/g)).toHaveLength(1);
});
