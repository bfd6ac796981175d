// The hazards again for the newest and oldest releases, and for the frameworks that start slowly.
import { dirname, join } from 'node:path';
import { cached, gitEnv, mustRun } from '../support/index.ts';
import { hazards } from './hazards.ts';
import { javascriptKit } from './javascript-kits.ts';
import { gradle, maven } from './other-kits.ts';
import { modules } from './support.ts';

for (const framework of ['mocha', 'vitest', 'jest'] as const) {
  hazards(javascriptKit(framework, 'newest'));
  // No coverage provider is installed beside these.
  hazards({ ...javascriptKit(framework, 'oldest'), source: undefined });
}

const oldBun = () => join(modules('oldest'), `@oven/bun-${process.platform}-${process.arch}/bin/bun`);
const bun = javascriptKit('bun', 'oldest');
hazards({ ...bun, env: () => ({ ...gitEnv, PATH: `${dirname(oldBun())}:${process.env.PATH}` }) });

const node24 = () =>
  cached('conda-nodejs-24', (prefix) => {
    mustRun(prefix, ['micromamba', 'create', '-q', '-y', '-p', join(prefix, 'env'), '-c', 'conda-forge', 'nodejs=24']);
  });
for (const framework of ['vitest', 'node:test'] as const) {
  const env = () => ({ ...gitEnv, PATH: `${join(node24(), 'env/bin')}:${process.env.PATH}` });
  hazards({ ...javascriptKit(framework, 'forNode24'), programs: ['micromamba'], env });
}

hazards(maven);
hazards(gradle);
