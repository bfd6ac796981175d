// The public API. `index.d.ts` documents it, and `index.mjs` repeats its names for ES modules.
'use strict';

const { call, callSync, close } = require('./call.cjs');
const { addon: metrics } = require('./addon.cjs');

/**
 * @param {string} name
 * @returns {(args?: unknown, options?: import('./call.cjs').Options) => Promise<any>}
 */
const tool = (name) => (args, options) => call(name, args, options);

exports.symbols = tool('symbols');
/** @type {(args?: unknown, options?: import('./call.cjs').Options) => any} */
exports.symbolsSync = (args, options) => callSync('symbols', args, options);
exports.batchSymbols = tool('batch_symbols');
exports.chunk = tool('chunk');
exports.testRunner = tool('test_runner');
exports.checkpoint = tool('checkpoint');
exports.search = tool('search');
exports.index = tool('index');
exports.evaluate = tool('evaluate');
exports.eval = exports.evaluate;
exports.precisionAtK = metrics.precisionAtK;
exports.recall = metrics.recall;
exports.mrr = metrics.mrr;
exports.contextCompleteness = metrics.contextCompleteness;
exports.tokenEfficiency = metrics.tokenEfficiency;
exports.ndcgAt10 = metrics.ndcgAt10;
exports.railsConsole = tool('rails_console');
exports.devLoop = tool('dev_loop');
exports.reflect = tool('reflect');
exports.convergence = tool('convergence');
exports.route = tool('route');
exports.close = close;
exports.default = require('./opencode/plugin.cjs');
