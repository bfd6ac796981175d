// Settings for every test file.
import { afterAll, setDefaultTimeout } from 'bun:test';
import { removeScratch } from './index.ts';

// Tests start real programs, and none of them measures time.
setDefaultTimeout(300_000);
afterAll(removeScratch);
