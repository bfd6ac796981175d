// Keeps a checkpoint of the state before a turn that changes several files. Nobody knows at a
// turn's first edit how many will follow, so it is saved then, and deleted if the turn stays small.
'use strict';

const { resolve } = require('node:path');
const { call } = require('../call.cjs');

const EDITING_TOOLS = new Set(['edit', 'write', 'multiedit', 'patch', 'apply_patch']);
const SHELL_TOOLS = new Set(['bash', 'shell']);
const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.+?)\r?$/gm;

/**
 * @typedef {object} Turn
 * @property {string} label
 * @property {Promise<{ success: boolean }>} saved
 * @property {Set<string>} files what the editing tools have named
 * @property {boolean} usedShell if so, only a diff can tell what changed
 */

/**
 * @param {Record<string, any> | undefined} options the plugin's options in opencode.json
 * @returns {number} how many files make a turn large; `Infinity` when the feature is off
 */
function thresholdOf(options) {
  const { enabled = true, auto_checkpoint_threshold: threshold = 3 } = options?.checkpoint ?? {};
  if (typeof enabled !== 'boolean') {
    throw new TypeError(`@swarm/native: checkpoint.enabled must be true or false, not ${JSON.stringify(enabled)}`);
  }
  if (!Number.isInteger(threshold) || threshold < 1 || threshold > 20) {
    throw new RangeError(
      `@swarm/native: checkpoint.auto_checkpoint_threshold must be a whole number from 1 to 20, not ${JSON.stringify(threshold)}`,
    );
  }
  return enabled ? threshold : Infinity;
}

/**
 * @param {any} args of an editing tool
 * @returns {string[]}
 */
function filesNamedBy(args) {
  const patched = [...String(args?.patchText ?? '').matchAll(PATCHED_FILE)].map(([, file]) => file);
  return [args?.filePath, args?.path, ...patched].filter((file) => typeof file === 'string');
}

/** @returns {string} such as `auto-2026-01-31T09-15-02-417Z` */
const newLabel = () => `auto-${new Date().toISOString().replaceAll(/[:.]/g, '-')}`;

/**
 * A failed save, as outside a repository, never stops an edit.
 * @param {string} cwd
 * @param {Record<string, any> | undefined} options
 * @param {(session: string) => Promise<string | undefined>} parentOf a subagent's edits belong to its parent's turn
 */
function autoCheckpoints(cwd, options, parentOf) {
  const threshold = thresholdOf(options);
  /** @type {Map<string, Turn>} */
  const turns = new Map();
  /** @type {Promise<unknown>} */
  let ending = Promise.resolve();

  /** @type {(action: string, label: string) => Promise<any>} */
  const checkpoint = (action, label) =>
    call('checkpoint', { action, label }, { cwd, automatic: true }).catch(() => ({ success: false }));

  /** @type {(session: string) => Promise<string>} */
  async function rootOf(session) {
    const parent = turns.has(session) ? undefined : await parentOf(session).catch(() => undefined);
    return parent ? rootOf(parent) : session;
  }

  /** @param {Turn} turn */
  async function deleteIfSmall({ label, saved, files, usedShell }) {
    if (!(await saved).success || files.size >= threshold) return;
    if (usedShell) {
      const diff = await checkpoint('diff', label);
      if (!diff.success || diff.files.length >= threshold) return;
    }
    await checkpoint('delete', label);
  }

  /** @type {(session: string, tool: string, args: unknown) => Promise<void>} */
  async function beforeTool(session, tool, args) {
    if (threshold === Infinity || !(EDITING_TOOLS.has(tool) || SHELL_TOOLS.has(tool))) return;
    const root = await rootOf(session);
    let turn = turns.get(root);
    if (!turn) {
      const label = newLabel();
      // The last turn's diff must not see this turn's edits.
      turn = { label, saved: ending.then(() => checkpoint('save', label)), files: new Set(), usedShell: false };
      turns.set(root, turn);
    }
    if (SHELL_TOOLS.has(tool)) turn.usedShell = true;
    else for (const file of filesNamedBy(args)) turn.files.add(resolve(cwd, file));
    await turn.saved;
  }

  /** @param {string} session */
  async function end(session) {
    const turn = turns.get(session);
    turns.delete(session);
    if (turn) ending = Promise.all([ending, deleteIfSmall(turn)]).then(() => {});
    await ending;
  }

  async function endAll() {
    await Promise.all([ending, ...[...turns.keys()].map(end)]);
  }

  return { beforeTool, end, endAll };
}

module.exports = { autoCheckpoints };
