// What the Stop hook costs: beside Node's own start when no loop runs, and on a long transcript
// beside a short one when one does.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { appendFileSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../scripts/cache.mjs';
import { race, report, scratch, time } from './measure.mjs';

const folder = scratch();
const cli = join(root, 'js/cli.cjs');

/**
 * @param {string} cwd
 * @param {string[]} args
 * @returns {string} what Node printed
 */
function node(cwd, ...args) {
  const input = JSON.stringify({
    hook_event_name: 'Stop',
    session_id: 's',
    cwd,
    transcript_path: join(cwd, 't.jsonl'),
  });
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd, input, encoding: 'utf8' });
  assert.equal(status, 0, stderr);
  return stdout;
}

/**
 * One iteration's part of a transcript, about 50 kB: twelve reads and a failing test run.
 * @param {string} error
 */
function iteration(error) {
  const read = { name: 'Read', input: { file_path: 'a.js' }, content: 'const a = 1;\n'.repeat(280), is_error: false };
  const test = { name: 'Bash', input: { command: 'npm test' }, content: `Error: ${error}`, is_error: true };
  const entries = [...Array.from({ length: 12 }, () => read), test].flatMap(({ name, input, ...result }, index) => [
    { type: 'assistant', message: { content: [{ type: 'tool_use', id: `t${index}`, name, input }] } },
    { type: 'user', message: { content: [{ type: 'tool_result', tool_use_id: `t${index}`, ...result }] } },
  ]);
  return entries.map((entry) => `${JSON.stringify(entry)}\n`).join('');
}

/** @param {number} megabytes */
async function loopOn(megabytes) {
  const cwd = mkdtempSync(join(folder, 'loop-'));
  const part = iteration('old');
  writeFileSync(join(cwd, 't.jsonl'), part.repeat(Math.ceil((megabytes * 1e6) / part.length)));
  node(cwd, cli, 'loop', 'start', 'Go', '--max-iterations', '1000', '--session-id', 's');
  let latest = 'old';
  const decide = () => assert.match(JSON.parse(node(cwd, cli, 'loop', 'hook')).reason, new RegExp(`> .*${latest}`));
  const work = () => appendFileSync(join(cwd, 't.jsonl'), iteration((latest += 'er')));
  return { first: await time(decide), decide, work };
}

writeFileSync(join(folder, 'empty.cjs'), '');
const idle = await race(
  { node: () => node(folder, 'empty.cjs'), hook: () => assert.equal(node(folder, cli, 'loop', 'hook'), '') },
  { rounds: 61 },
);
report("Node's own start", idle.node, 'ms');
report('the hook with no loop, over that', idle.hook - idle.node, 'ms', { atMost: 15 });

const loops = { short: await loopOn(1), long: await loopOn(100) };
const sides = { short: loops.short.decide, long: loops.long.decide };
const later = await race(sides, { rounds: 21, before: (side) => loops[side].work() });
report('the first decision, on 100 MB', loops.long.first, 'ms');
report('a later decision, on 1 MB', later.short, 'ms');
report('a later decision, on 100 MB over 1 MB', later.long / later.short, 'x', { atMost: 2 });
