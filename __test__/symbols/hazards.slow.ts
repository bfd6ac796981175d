// Every hazard in every language, each in a process of its own so that a crash names its cause.
import { expect, test } from 'bun:test';
import { join } from 'node:path';

import { folder, root, run } from '../support';
import { hazards } from './hazards';

const script = `
  const { chunk, symbols } = require(${JSON.stringify(join(root, 'js/index.cjs'))});
  (async () => {
    for (const file of process.argv.slice(1)) {
      for (const tool of [symbols, chunk]) {
        const before = process.cpuUsage();
        const { code } = await tool({ file });
        const { user, system } = process.cpuUsage(before);
        console.log(JSON.stringify({ file, tool: tool === chunk ? 'chunk' : 'symbols', code, seconds: (user + system) / 1e6 }));
      }
    }
  })();`;

const cases = Object.entries(hazards).flatMap(([extension, all]) =>
  Object.entries(all).map(([name, make]) => [extension, name, make] as const),
);

test.each(cases)(
  '.%s: %s',
  (extension, name, make) => {
    const files = Object.fromEntries([400, 9_000, 200_000].map((n) => [`${n}.${extension}`, make(n)]));
    const { status, signal, stdout } = run(folder(files), ['node', '-e', script, ...Object.keys(files)], {
      timeout: 120_000,
    });
    expect({ status, signal }).toEqual({ status: 0, signal: null });
    for (const call of stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))) {
      expect([undefined, 'parse-error']).toContain(call.code);
      if (call.seconds > 1) console.log(`slow: ${name}`, call);
    }
  },
  130_000,
);
