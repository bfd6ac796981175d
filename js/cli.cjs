#!/usr/bin/env node
// Starts the command line, which lives in the addon, and turns signals into an abort.
'use strict';

const { addon, binary } = require('./addon.cjs');
const { encodeOptions, follow } = require('./call.cjs');

const INTERRUPTED = 130;

const interruption = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  // The first signal lets the work clean up; a second does not wait.
  process.on(signal, () => (interruption.signal.aborted ? process.exit(INTERRUPTED) : interruption.abort()));
}

const runtime = process.versions.bun ? `Bun ${process.versions.bun}` : `Node ${process.versions.node}`;
const options = encodeOptions({ runtime, binary }, true);
follow((listener) => addon.startCli(process.argv.slice(2), options, listener), { signal: interruption.signal }).then(
  (exitCode) => process.exit(exitCode),
  (error) => {
    if (!interruption.signal.aborted) throw error;
    process.exit(INTERRUPTED);
  },
);
