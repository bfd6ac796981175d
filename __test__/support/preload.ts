// Settings for every test file.
import { afterAll, setDefaultTimeout } from 'bun:test';
import { removeScratch } from './index.ts';

// Tests start real programs, and none of them measures time. Bun applies this to the first file
// only, so a run of several files needs `--timeout 300000`, as in `npm test`.
setDefaultTimeout(300_000);
afterAll(removeScratch);
