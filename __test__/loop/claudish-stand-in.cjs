#!/usr/bin/env node
// Stands in for claudish: it sorts its arguments as claudish does, and starts real Claude Code with
// no proxy in between. What claudish would keep for itself, it refuses to guess at.
'use strict';

const { spawnSync } = require('node:child_process');

const args = process.argv.slice(2);
const forClaude = ['-p'];
for (let arg = args.shift(); arg !== undefined; arg = args.shift()) {
  if (arg === '--model') process.env.ANTHROPIC_MODEL = args.shift();
  // Claudish skips all permission checks here. These tools are all that the scripts call.
  else if (arg === '--auto-approve') forClaude.unshift('--allowedTools=Bash,Agent', '--permission-mode=acceptEdits');
  else if (arg === '--') forClaude.push(...args.splice(0));
  else if (!arg.startsWith('-')) forClaude.push(arg);
  else if (arg !== '--quiet') throw new Error(`${arg} is before the separator`);
}
process.exit(spawnSync(process.env.CLAUDE_PATH, forClaude, { stdio: 'inherit' }).status ?? 1);
