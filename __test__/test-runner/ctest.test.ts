// CTest's tests are programs, so its hazards are those of building and starting them.
import { expect } from 'bun:test';
import { join } from 'node:path';
import { folder, mustRun, testWith, write } from '../support/index.ts';
import { complaints, isAlive, listing, runTests } from './support.ts';

const test = testWith('ctest', 'cc', 'make');

const lists = (...lines: string[]) => ({
  'CMakeLists.txt': ['cmake_minimum_required(VERSION 3.21)', 'project(shop NONE)', 'enable_testing()', ...lines].join(
    '\n',
  ),
});
const shell = (name: string, script: string) => `add_test(NAME ${name} COMMAND sh -c "${script}")`;
const adds = shell('adds', 'true');

test('counts, believes no printed summary, and leaves nothing behind', async () => {
  const counts = shell('counts', 'echo 100% tests passed, boom && false');
  const cwd = folder(
    lists(adds, counts, shell('later', 'exit 77'), 'set_tests_properties(later PROPERTIES SKIP_RETURN_CODE 77)'),
  );
  expect(await runTests(cwd)).toMatchObject({
    totals: { total: 3, passed: 1, failed: 1, skipped: 1 },
    failures: [{ name: 'counts', message: expect.stringContaining('boom') }],
  });
  expect(await runTests(cwd, { test_name: 'add' })).toMatchObject({ success: true, total: 1 });
  expect(listing(cwd)).toEqual(['CMakeLists.txt']);
});

test('no tests is not green', async () => {
  expect(await runTests(folder(lists()))).toMatchObject({ success: false, outcome: 'skip' });
});

test('a missing program and a failed fixture are failures', async () => {
  const fixture = (role: string) => [
    shell(role, 'false'),
    `set_tests_properties(${role} PROPERTIES FIXTURES_${role} store)`,
  ];
  const needs = 'set_tests_properties(adds PROPERTIES FIXTURES_REQUIRED store)';
  const result = await runTests(
    folder(lists(adds, needs, ...fixture('SETUP'), ...fixture('CLEANUP'), 'add_test(NAME gone COMMAND vanished)')),
  );
  expect(result).toMatchObject({ success: false, failed: 4 });
});

test('a hang is named, and its child is ended', async () => {
  const cwd = folder(lists(adds, shell('hangs', 'sleep 900 & echo $! > ${CMAKE_SOURCE_DIR}/child.pid && wait')));
  let result;
  for (let seconds = 1.5; seconds < 100 && !result?.failures.some(({ name }) => name === 'hangs'); seconds *= 3) {
    result = await runTests(cwd, { timeout_seconds: seconds });
  }
  expect(result).toMatchObject({ code: 'timeout', passed: 1, failures: [{ name: 'hangs' }] });
  expect(await isAlive(join(cwd, 'child.pid'))).toBe(false);
});

test('a stale binary is rebuilt, and a compile error is a failure', async () => {
  const program = [
    'enable_language(C)',
    'add_executable(cart_test cart_test.c)',
    'add_test(NAME cart COMMAND cart_test)',
  ];
  const cwd = folder({
    ...lists(...program, shell('other', 'false')),
    'cart.c': '',
    'cart_test.c': 'int main() { return 0; }',
  });
  mustRun(cwd, ['cmake', '-S', '.', '-B', 'build']);
  const targeted = () => runTests(cwd, { scope: 'convention', files: 'cart.c' });
  expect(await targeted()).toMatchObject({ success: true, total: 1 });
  write(cwd, { 'cart_test.c': 'int main() { return 1; }' });
  expect(await targeted()).toMatchObject({ success: false, failed: 1 });
  write(cwd, { 'cart_test.c': 'int main() { return boom; }' });
  expect(complaints(await targeted())).toMatch(/cart_test\.c.*boom/s);
});
