// Work that the core hands back to JavaScript, by name, through `Host::ask`.
'use strict';

/** @type {Record<string, (...args: any[]) => unknown>} */
module.exports = {
  /**
   * The host's own executable, if it is this runtime and not a program built on it, as OpenCode is.
   * @param {string} name
   */
  runtimePath: (name) => (require('node:path').parse(process.execPath).name === name ? process.execPath : null),
  embedLocally: require('./local-model.cjs').embedLocally,
};
