import { expect, test } from 'bun:test';
import { gitEnv, mustRun, root } from '../support/index.ts';
import { project } from '../support/tarball.ts';

test('npm install from a git URL builds the last commit, and the main job runs', () => {
  const cwd = project(['npm', 'install', '--prefer-offline', `git+file://${root}`], gitEnv);
  expect(mustRun(cwd, ['node', 'main-job.mjs'])).toBe('main job done\n');
}, 3_600_000);
