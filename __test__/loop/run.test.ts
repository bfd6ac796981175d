// `loop run`, with small Node programs as the agents.
import { expect, test } from 'bun:test';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../support/hanging.ts';
import { cliPath, folder } from '../support/index.ts';
import { env, fails, hasState, lines, loop, looping, readJson, reads, says, testedProject } from './support.ts';

const PRELUDE = "const fs = require('node:fs'), n = Number(process.env.SWARM_LOOP_ITERATION);";
const agent = (script: string, ...args: string[]) => ['--', 'node', '-e', PRELUDE + script, ...args];

function drive(cwd: string, args: string[]) {
  const { status, stdout } = loop(cwd, ['run', '--json', ...args]);
  return { status, ...JSON.parse(stdout) };
}

test('an agent that always claims success is run until the tests pass, and sees the failures on stdin', () => {
  const { cwd } = testedProject();
  const script = `fs.writeFileSync('level.js', 'module.exports = ' + (n + 1));
    fs.writeFileSync('seen.txt', fs.readFileSync(0));
    console.log('<promise>DONE</promise>');`;
  const ending = drive(cwd, ['Reach level 4', '--verify', '--completion-promise', 'DONE', ...agent(script)]);
  expect(ending).toMatchObject({ status: 0, success: true, outcome: 'promise', iteration: 3 });
  expect(readFileSync(join(cwd, 'seen.txt'), 'utf8')).toContain('level 4 is out of reach');
});

test('the prompt is one argument, and an agent that echoes it has promised nothing', () => {
  const cwd = folder();
  const task = '$(touch pwned) "x"\n\n<promise>DONE</promise>\n';
  const script = "fs.writeFileSync('seen.txt', process.argv[1]); console.log(process.argv[1]);";
  const ending = drive(cwd, [
    task,
    '--max-iterations',
    '2',
    '--completion-promise',
    'DONE',
    ...agent(script, '{prompt}'),
  ]);
  expect(ending).toMatchObject({ status: 1, success: false, outcome: 'max_iterations', iteration: 2 });
  expect(readFileSync(join(cwd, 'seen.txt'), 'utf8')).toContain(task);
  expect(existsSync(join(cwd, 'pwned'))).toBe(false);
});

test('a stream of JSON is read as a transcript, and a loop that was started before is taken up', () => {
  const stream = (last: string) => lines([...reads(9), ...fails('<promise>DONE</promise>\nError: boom'), says(last)]);
  const cwd = folder({ '1.jsonl': stream('Not yet.'), '2.jsonl': stream('<promise>DONE</promise>') });
  loop(cwd, ['start', 'Go', '--completion-promise', 'DONE']);
  expect(drive(cwd, agent("process.stdout.write(fs.readFileSync(n + '.jsonl'))"))).toMatchObject({
    outcome: 'promise',
    iteration: 2,
  });
  expect(readJson(cwd, '.claude/dev-loop/reflections/iteration-1.json').failures[0]).toContain('Error: boom');
});

test('an agent that keeps crashing ends the loop, whatever it printed', () => {
  const cwd = folder();
  const script = "console.log('<promise>DONE</promise>'); console.error('no API key'); process.exit(7);";
  const ending = drive(cwd, ['Go', '--completion-promise', 'DONE', ...agent(script)]);
  expect(ending).toMatchObject({
    status: 1,
    outcome: 'failed',
    iteration: 3,
    message: expect.stringContaining('no API key'),
  });
  expect(hasState(cwd)).toBe(false);
});

test('an agent that hangs costs one iteration', () => {
  const cwd = folder();
  expect(
    drive(cwd, ['Go', '--max-iterations', '1', '--timeout', '1', ...agent('setInterval(() => {}, 99)')]).outcome,
  ).toBe('max_iterations');
  expect(readJson(cwd, '.claude/dev-loop/metrics.json').history[0].summary).toContain('timed out');
});

test.each([
  ['cancel', 1, (cwd: string) => loop(cwd, ['cancel'])],
  ['Ctrl-C', 130, (_: string, runner) => runner.kill('SIGINT')],
])('%s ends the loop and the agent', async (_, status, end) => {
  const cwd = folder();
  const hanging = agent(
    "fs.writeFileSync('pid.tmp', String(process.pid)); fs.renameSync('pid.tmp', 'pid'); setInterval(() => {}, 99);",
  );
  const runner = Bun.spawn(['node', cliPath, 'loop', 'run', 'Go', ...hanging], {
    cwd,
    env,
    stdout: 'ignore',
    stderr: 'ignore',
  });
  await until(() => existsSync(join(cwd, 'pid')));
  end(cwd, runner);
  expect(await runner.exited).toBe(status);
  expect(() => process.kill(readJson(cwd, 'pid'), 0)).toThrow();
  expect(hasState(cwd)).toBe(false);
  expect(readJson(cwd, '.claude/dev-loop/metrics.json').outcome).toBe('cancelled');
});

test("it refuses a missing program, a missing task and a conversation's loop", () => {
  const cwd = folder();
  expect(loop(cwd, ['run', 'Go', '--', 'no-such-agent'])).toMatchObject({
    status: 3,
    stderr: expect.stringContaining('no-such-agent was not found'),
  });
  expect(loop(cwd, ['run', ...agent('')])).toMatchObject({ status: 2, stderr: expect.stringContaining('give a task') });
  expect(hasState(cwd)).toBe(false);
  expect(loop(looping(), ['run', ...agent('')])).toMatchObject({
    status: 3,
    stderr: expect.stringContaining('belongs to mine'),
  });
});
