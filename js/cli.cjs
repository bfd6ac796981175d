#!/usr/bin/env node
// Starts the command line, which lives in the addon, and turns signals into an abort.
'use strict';

const INTERRUPTED = 130;

/**
 * @param {string[]} argv
 * @param {object} [given] more that the launcher has to tell
 * @returns {Promise<number>} the exit code
 */
async function run(argv, given) {
  const { addon, binary } = require('./addon.cjs');
  const { encodeOptions, follow } = require('./call.cjs');

  const interruption = new AbortController();
  const { signal } = interruption;
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    // The first signal lets the work clean up; a second does not wait.
    process.on(name, () => (signal.aborted ? process.exit(INTERRUPTED) : interruption.abort()));
  }

  const runtime = process.versions.bun ? `Bun ${process.versions.bun}` : `Node ${process.versions.node}`;
  const launcher = { runtime, binary, executable: process.execPath, script: __filename, ...given };
  try {
    return await follow((listener) => addon.startCli(argv, encodeOptions(launcher, true), listener), { signal });
  } catch (error) {
    if (!signal.aborted) throw error;
    return INTERRUPTED;
  }
}

const argv = process.argv.slice(2);
if (argv[0] === 'loop' && argv[1] === 'hook') void require('./loop-hook.cjs').hook(argv, run);
else void run(argv).then((exitCode) => process.exit(exitCode));
