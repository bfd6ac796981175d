// The OpenCode plugin. `server` is its entry in OpenCode 1 and `setup` in OpenCode 2; each loads
// its code only when it is called, so that other users of the package do not pay for it.
'use strict';

/** @type {import('../../index.js').OpenCodePlugin} */
module.exports = {
  id: '@swarm/native',
  server: async (input, options) => require('./server.cjs').server(input, options),
  setup: async (context) => require('./setup.cjs').setup(context),
};
