// Finds the binary for this platform: beside the package, or in its platform package.
// It loads no built-in module: under Bun, `node:fs` takes longer than the addon.
'use strict';

/**
 * A call under way. `src/node/mod.rs` documents this and the addon's functions.
 * @typedef {object} NativeCall
 * @property {() => void} abort
 * @property {(question: number, json?: string, failure?: string) => void} answer
 * @property {() => [field: string, items: string] | null} nextPiece
 * @property {() => Packed | null} nextPacked
 */

/** @typedef {{ narrow: string, wide: string, cells: Uint32Array }} Packed */

/** @typedef {(event: 'progress' | 'packed' | 'ask' | 'done' | 'done-in-pieces', json: string) => void} Listener */

/**
 * @typedef {object} Addon
 * @property {(tool: string, args: string, options: string, listener: Listener) => NativeCall} start
 * @property {(tool: string, args: string, options: string, maxBytes: number, tellHost: boolean, listener: Listener) => NativeCall} startForModel
 * @property {(argv: string[], options: string, listener: Listener) => NativeCall} startCli
 * @property {(tool: string, args: string, options: string) => { json: string, packed: Packed[] }} callSync
 * @property {(tool: string, message: string) => string} refuse
 * @property {(tool: string) => string} describeTool
 * @property {() => string} describeTypes
 * @property {() => string} guidance
 * @property {(listener: Listener) => void} startClosing
 * @property {() => void} killChildren
 * @property {() => void} closeIndexes
 * @property {typeof import('../index.js').precisionAtK} precisionAtK
 * @property {typeof import('../index.js').recall} recall
 * @property {typeof import('../index.js').mrr} mrr
 * @property {typeof import('../index.js').contextCompleteness} contextCompleteness
 * @property {typeof import('../index.js').tokenEfficiency} tokenEfficiency
 * @property {typeof import('../index.js').ndcgAt10} ndcgAt10
 */

const PLATFORMS = [
  'linux-x64-gnu',
  'linux-x64-musl',
  'linux-arm64-gnu',
  'linux-arm64-musl',
  'darwin-x64',
  'darwin-arm64',
  'win32-x64-msvc',
  'win32-arm64-msvc',
];

/**
 * @param {string} name
 * @returns {string | undefined}
 */
function resolved(name) {
  try {
    return require.resolve(name);
  } catch {
    return undefined;
  }
}

/**
 * The binaries that may run here, the likeliest first. Asking the runtime for its C library takes
 * longer than loading the addon, and a wrong guess only fails to load.
 * @returns {Generator<string>}
 */
function* candidates() {
  const platforms = PLATFORMS.filter((name) => name.startsWith(`${process.platform}-${process.arch}`));
  if (process.platform === 'linux' && resolved('/etc/alpine-release')) platforms.reverse();
  for (const platform of platforms) {
    const binary = resolved(`../swarm-native.${platform}.node`) ?? resolved(`@swarm/native-${platform}`);
    if (binary) yield binary;
  }
}

/** @returns {{ addon: Addon, binary: string }} */
function load() {
  const faults = [];
  for (const binary of candidates()) {
    try {
      const library = { exports: /** @type {Addon} */ ({}) };
      process.dlopen(library, binary);
      return { addon: library.exports, binary };
    } catch (error) {
      faults.push(`${binary} does not load: ${error instanceof Error ? error.message : error}`);
    }
  }
  throw new Error(
    [
      `@swarm/native has no working binary for ${process.platform}-${process.arch}.`,
      ...faults,
      `Binaries exist for ${PLATFORMS.join(', ')}, each in the optional package @swarm/native-PLATFORM.`,
      'Install again with optional dependencies on, and keep @swarm/native out of any bundle.',
      'To build one, install Rust and run `npm install` in a checkout of @swarm/native.',
    ].join('\n'),
  );
}

const { addon, binary } = load();
module.exports = { addon, binary };
