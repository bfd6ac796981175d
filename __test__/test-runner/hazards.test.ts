import { hazards } from './hazards.ts';
import { javascriptKit } from './javascript-kits.ts';
import { cargo, go, minitest, pytest, rspec, unittest } from './other-kits.ts';

for (const framework of ['bun', 'node:test', 'mocha', 'vitest', 'jest'] as const) hazards(javascriptKit(framework));
for (const kit of [pytest, unittest, cargo, go, rspec, minitest]) hazards(kit);
