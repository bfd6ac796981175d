// Builders of transcripts and loop state, and the hook as Claude Code calls it.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cli, folder, gitEnv, repository } from '../support/index.ts';

export const STATE = '.claude/dev-loop.local.json';

/** The tests may themselves run inside a conversation. */
export const env = Object.fromEntries(Object.entries(gitEnv).filter(([name]) => !/^(CLAUDE|ANTHROPIC)/.test(name)));

export const loop = (cwd: string, args: string[], options = {}) => cli(cwd, ['loop', ...args], { env, ...options });
export const readJson = (cwd: string, path: string) => JSON.parse(readFileSync(join(cwd, path), 'utf8'));
export const hasState = (cwd: string) => existsSync(join(cwd, STATE));

let ids = 0;

export const user = (content: unknown) => ({ type: 'user', message: { role: 'user', content } });
export const assistant = (content: unknown[], id = `msg_${ids++}`) => ({
  type: 'assistant',
  message: { id, role: 'assistant', content },
});
export const says = (text: string, id?: string) => assistant([{ type: 'text', text }], id);

export function calls(name: string, input: object, content = 'ok', is_error = false) {
  const id = `toolu_${ids++}`;
  return [
    assistant([{ type: 'tool_use', id, name, input }]),
    user([{ type: 'tool_result', tool_use_id: id, content, is_error }]),
  ];
}

export const reads = (count: number) =>
  Array.from({ length: count }, (_, n) => calls('Read', { file_path: `src/${n}.js` })).flat();
export const fails = (output: string, command = 'npm test') => calls('Bash', { command }, output, true);
export const lines = (entries: object[]) => entries.map((entry) => `${JSON.stringify(entry)}\n`).join('');

export const stateOf = (fields = {}) => ({
  task: 'Create greet.py',
  iteration: 1,
  max_iterations: 5,
  completion_promise: 'DONE',
  phase: 'initial',
  session_id: 'mine',
  ...fields,
});

/** A project whose loop is in this state. */
export const looping = (fields = {}, files = {}) => folder({ [STATE]: JSON.stringify(stateOf(fields)), ...files });

export function transcriptFile(content: object[] | string | Uint8Array) {
  return join(folder({ 'session.jsonl': Array.isArray(content) ? lines(content) : content }), 'session.jsonl');
}

/** Runs the Stop hook. `output` is undefined if it printed nothing. */
export function hook(cwd: string, input = {}, options = {}) {
  const given = { hook_event_name: 'Stop', session_id: 'mine', cwd, stop_hook_active: false, ...input };
  const { status, stdout, stderr } = loop(cwd, ['hook'], { input: JSON.stringify(given), ...options });
  return { status, stderr, output: stdout ? JSON.parse(stdout) : undefined };
}

/** A repository with four real tests, of which `setPassing` decides how many pass. */
export function testedProject() {
  const cwd = repository({
    'package.json': '{ "scripts": { "test": "node --test" } }',
    'level.test.js': `for (const n of [1, 2, 3, 4]) require('node:test').test('reaches ' + n, () => {
      if (require('./level.js') < n) throw new Error('level ' + n + ' is out of reach');
    });`,
    'level.js': 'module.exports = 0;',
  });
  return { cwd, setPassing: (count: number) => writeFileSync(join(cwd, 'level.js'), `module.exports = ${count};`) };
}
