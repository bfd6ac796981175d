// The far end of capped.ts: makes each call that it is sent, and sends the answer back.
'use strict';

const { call } = require('../../js/call.cjs');

process.on('message', async ([tool, args, settings]) => process.send(await call(tool, args, settings)));
