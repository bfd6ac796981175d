// The front of `loop hook`. Claude Code runs it at every stop of every conversation, so it looks for
// a loop before it loads the addon. It exits with 0 whatever happens: 2 would block the stop.
'use strict';

const { existsSync, readFileSync, writeSync } = require('node:fs');
const { dirname, join, resolve } = require('node:path');

/** As in `src/dev_loop/project.rs`. */
const STATE_FILES = ['json', 'md', 'yaml', 'yml'].map((extension) => `dev-loop.local.${extension}`);

/**
 * @param {string} folder
 * @returns {boolean} whether it, or a folder above it, has a loop
 */
function isUnderLoop(folder) {
  const claude = join(folder, '.claude');
  if (existsSync(claude) && STATE_FILES.some((name) => existsSync(join(claude, name)))) return true;
  return dirname(folder) !== folder && isUnderLoop(dirname(folder));
}

/**
 * What the addon is to decide on, or nothing if there is nothing to decide.
 * @returns {string | undefined}
 */
function readInput() {
  const text = readFileSync(0, 'utf8');
  let input;
  try {
    // Half of a surrogate pair is valid in JavaScript's JSON, and not in Rust's.
    input = JSON.parse(text, (_, value) => (typeof value === 'string' ? value.toWellFormed() : value));
  } catch {
    // The addon says what is wrong with it, if there is a loop to be told.
  }
  const folders = [process.cwd(), process.env.CLAUDE_PROJECT_DIR, input?.cwd];
  const hasLoop = folders.some((folder) => typeof folder === 'string' && isUnderLoop(resolve(folder)));
  if (!hasLoop && input?.hook_event_name !== 'UserPromptExpansion') return undefined;
  return input ? JSON.stringify(input) : text;
}

/**
 * @param {string[]} argv
 * @param {(argv: string[], given: object) => Promise<number>} run the command line
 * @returns {Promise<void>}
 */
async function hook(argv, run) {
  try {
    // A flag may ask for help or name another folder, so then the addon reads stdin itself.
    const hasFlags = argv.length > 2;
    const hookInput = hasFlags ? undefined : readInput();
    if (!hasFlags && hookInput === undefined) return;
    const exitCode = await run(argv, { hookInput });
    if (exitCode !== 0) throw new Error(`swarm-native ${argv.join(' ')} ended with exit code ${exitCode}`);
  } catch (error) {
    const systemMessage = `The loop's hook failed, so the agent may stop: ${error instanceof Error ? error.message : error}`;
    writeSync(2, `${systemMessage}\n`);
    writeSync(1, `${JSON.stringify({ systemMessage })}\n`);
  }
  process.exit(0);
}

module.exports = { hook };
