#!/usr/bin/env node
// `codebase-console-mcp`: `swarm-native console` under the name that existing MCP configs start.
'use strict';

process.argv.splice(2, 0, 'console');
require('./cli.cjs');
