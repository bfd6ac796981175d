// Work that the core hands back to JavaScript, by name, through `Host::ask`.
'use strict';

/** @type {Record<string, (...args: any[]) => unknown>} */
module.exports = {};
