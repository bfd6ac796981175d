// Many mixed calls in one process, with edits and aborts: are the answers right, and does what the
// process holds level off? Exits with 1 if not. Linux only.
//   node bench/soak.mjs [--calls 100000] [--seed 1]        and the same with bun
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { median, report, scratch } from './measure.mjs';
import { resources, watchDelay } from './soak/resources.mjs';
import { close, createProject, edit, FILE_COUNT, TURNS } from './soak/workload.mjs';

const CLIENTS = 64;
const ROUNDS = 12;
const EDIT_SHARE = 0.1;
const ABORT_SHARE = 0.05;

/**
 * How far the last third of the rounds may lie above the middle third. The first third fills the
 * caches. Pools of threads and connections swell and shrink by a few, and a heap by megabytes.
 * @type {Record<keyof import('./soak/resources.mjs').Resources, number>}
 */
const SLACK = { 'RSS, MB': 20, threads: 4, descriptors: 8, children: 0 };

const { values } = parseArgs({
  options: { calls: { type: 'string', default: '100000' }, seed: { type: 'string', default: '1' } },
});
const [wanted, seed] = [Number(values.calls), Number(values.seed)];
if (!(wanted >= ROUNDS && Number.isInteger(seed)))
  throw new Error(`--calls takes ${ROUNDS} or more, --seed an integer`);

/**
 * Numbers in [0, 1) that are the same for the same seed.
 * @param {number} state
 */
const seeded = (state) => () => {
  state = (state + 0x9e3779b9) | 0;
  const mixed = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
  return (Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35) >>> 0) / 2 ** 32;
};

const ABORTED = new Error('aborted by the soak');
const lots = Object.entries(TURNS).flatMap(([name, { share }]) => Array.from({ length: share }, () => name));
const counts = { calls: 0, aborted: 0 };
/** @type {string[]} */
const wrong = [];

/** @typedef {{ own: import('./soak/workload.mjs').Project, random: () => number }} Client */

/**
 * @param {Client} client
 * @param {import('./soak/workload.mjs').Project} shared
 */
async function takeTurn({ own, random }, shared) {
  const name = lots[Math.floor(random() * lots.length)];
  const file = Math.floor(random() * FILE_COUNT);
  if (random() < EDIT_SHARE) await edit(own, file);
  /** @type {string | undefined} */
  let lastError;

  /** @type {import('./soak/workload.mjs').Turn['call']} */
  async function call(tool, args, { cwd } = own, settings = {}) {
    counts.calls++;
    const controller = new AbortController();
    // Most calls are over in a millisecond or two, and a test run takes hundreds.
    const abortAfter = random() < ABORT_SHARE ? random() ** 4 * 200 : undefined;
    const timer = abortAfter === undefined ? undefined : setTimeout(() => controller.abort(ABORTED), abortAfter);
    try {
      const result = /** @type {{ error?: string }} */ (
        await tool(args, { cwd, signal: controller.signal, ...settings })
      );
      lastError = result.error;
      return result;
    } finally {
      clearTimeout(timer);
    }
  }

  try {
    await TURNS[name].run({ own, shared, file, call });
  } catch (error) {
    if (error === ABORTED) counts.aborted++;
    else wrong.push(`${name}: ${lastError ?? error}`);
  }
}

/**
 * Keeps every client busy until so many calls have been made.
 * @param {Client[]} clients
 * @param {import('./soak/workload.mjs').Project} shared
 * @param {number} calls
 */
async function runUntil(clients, shared, calls) {
  const work = async (/** @type {Client} */ client) => {
    while (counts.calls < calls) await takeTurn(client, shared);
  };
  await Promise.all(clients.map(work));
}

/** @type {(values: number[], share: number) => number} */
const percentile = (all, share) => all.toSorted((a, b) => a - b)[Math.floor((all.length - 1) * share)] ?? 0;

/** @param {(string | number)[]} cells */
const printRow = (cells) => console.log(cells.map((cell) => String(cell).padStart(15)).join(''));

const folder = scratch();
const shared = await createProject(join(folder, 'shared'));
const clients = [];
for (let n = 0; n < CLIENTS; n++) {
  clients.push({ own: await createProject(join(folder, `client-${n}`)), random: seeded(seed * CLIENTS + n) });
}

const runtime = process.versions.bun ? `Bun ${process.versions.bun}` : `Node ${process.versions.node}`;
console.log(`${runtime}, ${CLIENTS} calls at a time. Resources are read between rounds, with no call under way.\n`);
printRow(['calls', 'seconds', ...Object.keys(SLACK), 'p99 delay, ms']);
const start = performance.now();
/** @type {import('./soak/resources.mjs').Resources[]} */
const samples = [];
/** @type {number[][]} */
const delays = [];
for (let round = 1; round <= ROUNDS; round++) {
  const stopWatching = watchDelay();
  await runUntil(clients, shared, (wanted * round) / ROUNDS);
  const late = stopWatching();
  const held = await resources();
  delays.push(late);
  samples.push(held);
  const seconds = (performance.now() - start) / 1000;
  printRow([counts.calls, seconds.toFixed(1), ...Object.values(held), percentile(late, 0.99).toFixed(1)]);
}
await close();
printRow(['close()', '', ...Object.values(await resources())]);

console.log();
report('Calls that ended in an abort', counts.aborted, '');
const { user, system } = process.cpuUsage();
report('Processor time for each call, without children', (user + system) / 1000 / counts.calls, 'ms');
report('Wrong answers', wrong.length, '', { atMost: 0 });
report("The event loop's delay, p99", percentile(delays.flat(), 0.99), 'ms', { atMost: 20 });
report("The event loop's delay, longest", percentile(delays.flat(), 1), 'ms');
for (const [name, atMost] of Object.entries(SLACK)) {
  const series = samples.map((held) => held[/** @type {keyof typeof SLACK} */ (name)]);
  const [middle, last] = [1, 2].map((third) => series.slice((third * ROUNDS) / 3, ((third + 1) * ROUNDS) / 3));
  // No child may be left at any time; the others only have to level off.
  const growth = name === 'children' ? Math.max(...series) : median(last) - median(middle);
  report(name === 'children' ? 'Children left over' : `Growth in the last third: ${name}`, growth, '', { atMost });
  if (growth > atMost) process.exitCode = 1;
}
for (const fault of wrong.slice(0, 10)) console.error(fault);
if (wrong.length > 0) process.exitCode = 1;
