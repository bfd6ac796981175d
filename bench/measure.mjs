// Timing and reporting for every benchmark. A figure is a ratio to a peer in the same run.
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** A new folder that is removed when the process ends. */
export function scratch() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'swarm-bench-')));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/**
 * @param {number[]} values
 * @returns {number}
 */
export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

/**
 * How long `work` takes, in milliseconds.
 * @param {() => unknown} work
 * @returns {Promise<number>}
 */
export async function time(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/**
 * The median time of each side, in milliseconds. The sides take turns, so that a change in the
 * machine's load falls on all of them. `before` runs ahead of each turn and is not timed.
 * @template {string} Side
 * @param {Record<Side, () => unknown>} sides
 * @param {{ rounds?: number, before?: (side: Side) => unknown }} [settings]
 * @returns {Promise<Record<Side, number>>}
 */
export async function race(sides, { rounds = 9, before } = {}) {
  const turns = /** @type {Side[]} */ (Object.keys(sides)).map((side) => ({
    side,
    times: /** @type {number[]} */ ([]),
  }));
  for (let round = 0; round < rounds; round++) {
    for (const { side, times } of turns) {
      await before?.(side);
      times.push(await time(sides[side]));
    }
  }
  return /** @type {Record<Side, number>} */ (
    Object.fromEntries(turns.map(({ side, times }) => [side, median(times)]))
  );
}

/** @param {number} value */
const figure = (value) => String(Number(value.toPrecision(3)));

/**
 * Prints a figure and, if it has a target, whether that was met.
 * @param {string} what
 * @param {number} value
 * @param {string} unit
 * @param {{ atLeast?: number, atMost?: number }} [target]
 */
export function report(what, value, unit, { atLeast, atMost } = {}) {
  let verdict = '';
  if (atLeast !== undefined) verdict = `target at least ${atLeast}: ${value >= atLeast ? 'met' : 'MISSED'}`;
  if (atMost !== undefined) verdict = `target at most ${atMost}: ${value <= atMost ? 'met' : 'MISSED'}`;
  console.log(`${what.padEnd(64)} ${`${figure(value)} ${unit}`.padStart(12)}  ${verdict}`.trimEnd());
}
