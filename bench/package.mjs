// The tarball's size, and the time that importing the package takes in a fresh process.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { root } from '../scripts/cache.mjs';
import { median, report } from './measure.mjs';

const packed = execFileSync('npm', ['pack', '--dry-run', '--json', '--ignore-scripts'], {
  cwd: root,
  encoding: 'utf8',
});
const [{ size, unpackedSize }] = JSON.parse(packed);
report('tarball', size / 1e6, 'MB', { atMost: 15 });
report('unpacked', unpackedSize / 1e6, 'MB');

/**
 * @param {string} runtime
 * @param {string} load an expression that gives the package
 * @returns {number} milliseconds
 */
function importTime(runtime, load) {
  const script = `(async () => {
    const start = performance.now();
    const { symbolsSync } = ${load};
    const elapsed = performance.now() - start;
    if (symbolsSync({ file: 'a.ts', source: 'export const a = 1' }).symbolCount === 1) console.log(String(elapsed));
  })()`;
  // An import is timed inside an ES module, where Node has started its module loader already.
  const flags = runtime === process.execPath && load.includes('import') ? ['--input-type=module'] : [];
  const once = () =>
    Number.parseFloat(execFileSync(runtime, [...flags, '-e', script], { cwd: root, encoding: 'utf8' }));
  return median(Array.from({ length: 21 }, once));
}

for (const [name, runtime] of Object.entries({ Node: process.execPath, Bun: join(root, 'node_modules/.bin/bun') })) {
  report(`import, ${name}`, importTime(runtime, `await import('@swarm/native')`), 'ms', { atMost: 15 });
  report(`require, ${name}`, importTime(runtime, `require('@swarm/native')`), 'ms', { atMost: 15 });
}
