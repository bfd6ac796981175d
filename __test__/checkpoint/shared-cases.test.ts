// Cases kept beside the checkout, where there are any: set up, save, damage, restore, check, undo.
import { describe, expect, test } from 'bun:test';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { folder, root } from '../support/index.ts';
import { call, restore, sh } from './support.ts';

const file = join(process.env.SWARM_SHARED ?? join(root, '../shared'), 'cases/checkpoint.json');
const cases = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : [];

describe.skipIf(cases.length === 0)('shared cases', () => {
  for (const { id, setup, damage, check, afterUndo, cwd: below = '.' } of cases) {
    test(id, async () => {
      const top = folder();
      const cwd = join(top, below);
      sh(top, setup);
      const saved = await call(cwd, { action: 'save', label: 'case' });
      sh(top, damage);
      const restored = await call(cwd, { action: 'restore', label: 'case' });
      // Only a case in which both calls fail has nothing to undo.
      expect([saved, restored]).toMatchObject([{ success: !!afterUndo }, { success: !!afterUndo }]);
      sh(top, check);
      if (!afterUndo) return;
      await restore(cwd, restored.undoLabel);
      sh(top, afterUndo);
    });
  }
});
