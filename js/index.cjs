// The public API. `index.d.ts` documents it, and `index.mjs` repeats its names for ES modules.
'use strict';

const { call, close } = require('./call.cjs');

/**
 * @param {string} name
 * @returns {(args?: unknown, options?: import('./call.cjs').Options) => Promise<any>}
 */
const tool = (name) => (args, options) => call(name, args, options);

// exports.symbols = tool('symbols');
exports.checkpoint = tool('checkpoint');
exports.close = close;
