// What this process holds, read from Linux's /proc, and how late its event loop turns.
import { readdir, readFile } from 'node:fs/promises';

/** @typedef {Record<'RSS, MB' | 'threads' | 'descriptors' | 'children', number>} Resources */

/** Zombies count: a child that nobody collects is a leak too. */
async function countChildren() {
  let children = 0;
  for (const pid of (await readdir('/proc')).filter((name) => /^\d+$/.test(name))) {
    // A process may end between the listing and the read.
    const stat = await readFile(`/proc/${pid}/stat`, 'utf8').catch(() => '');
    if (Number(stat.slice(stat.lastIndexOf(')')).split(' ')[2]) === process.pid) children++;
  }
  return children;
}

/** @returns {Promise<Resources>} */
export async function resources() {
  return {
    'RSS, MB': Math.round(process.memoryUsage.rss() / 1e6),
    threads: (await readdir('/proc/self/task')).length,
    descriptors: (await readdir('/proc/self/fd')).length,
    children: await countChildren(),
  };
}

/**
 * Times a short timer over and over, which works the same under Node and Bun.
 * @returns {() => number[]} Stops, and gives how late each turn was, in milliseconds.
 */
export function watchDelay() {
  const PERIOD_MS = 5;
  /** @type {number[]} */
  const delays = [];
  let last = performance.now();
  const timer = setInterval(() => {
    const now = performance.now();
    delays.push(Math.max(0, now - last - PERIOD_MS));
    last = now;
  }, PERIOD_MS);
  return () => {
    clearInterval(timer);
    return delays;
  };
}
