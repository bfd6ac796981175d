// dotnet, swift and dart, whose test packages we cannot install. A stand-in program writes a
// report in the published format to wherever our command asks for it.
import { describe, expect, test } from 'bun:test';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { folder, gitEnv } from '../support/index.ts';
import { type Files, runTests } from './support.ts';

const REPORT_PATHS = {
  dotnet: `fs.mkdirSync(after('--results-directory'), { recursive: true }) + '/a.trx'`,
  swift: `after('--xunit-output')`,
  dart: `args.find((arg) => arg.startsWith('--file-reporter=json:')).slice(21)`,
};

function runWith(program: keyof typeof REPORT_PATHS, files: Files, report: string, exitCode: number, args = {}) {
  const script = `#!/usr/bin/env node
    const fs = require('node:fs'), args = process.argv, after = (flag) => args[args.indexOf(flag) + 1];
    fs.writeFileSync(${REPORT_PATHS[program]}, ${JSON.stringify(report)});
    process.exitCode = ${exitCode};`;
  const bin = folder({ [program]: script });
  chmodSync(join(bin, program), 0o755);
  return runTests(folder(files), args, { env: { ...gitEnv, PATH: `${bin}:${process.env.PATH}` } });
}

describe('dotnet-test', () => {
  const files = { 'Shop.csproj': '', 'CartTests.cs': '', 'UserTests.cs': '' };
  const result = (name: string, outcome: string, inner = '') =>
    `<UnitTestResult testId="1" testName="Shop.CartTests.${name}" duration="00:00:01.5" outcome="${outcome}">${inner}</UnitTestResult>`;
  const trx = (outcome: string, ...results: string[]) =>
    `\ufeff<?xml version="1.0" encoding="utf-8"?><TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010">
      <Results>${results.join('')}</Results>
      <TestDefinitions><UnitTest id="1"><TestMethod className="Shop.CartTests" /></UnitTest></TestDefinitions>
      <ResultSummary outcome="${outcome}" /></TestRun>`;
  const green = trx('Completed', result('Adds', 'Passed'));

  test('reads counts, file, line and message', async () => {
    const error =
      '<Output><ErrorInfo><Message>1 &lt; 2</Message><StackTrace>at Counts() in CartTests.cs:line 7</StackTrace></ErrorInfo></Output>';
    const report = trx(
      'Failed',
      result('Adds', 'Passed'),
      result('Counts', 'Failed', error),
      result('Later', 'NotExecuted'),
    );
    expect(await runWith('dotnet', files, report, 1)).toMatchObject({
      totals: { total: 3, passed: 1, failed: 1, skipped: 1 },
      failures: [{ file: 'CartTests.cs', line: 7, message: expect.stringContaining('1 < 2') }],
    });
  });

  test('filters by class, and accounts for each selected file', async () => {
    const targeted = (file: string) => runWith('dotnet', files, green, 0, { scope: 'convention', files: file });
    expect(await targeted('CartTests.cs')).toMatchObject({
      success: true,
      command: expect.arrayContaining(['--no-restore', '(FullyQualifiedName~CartTests)']),
    });
    expect(await targeted('UserTests.cs')).toMatchObject({ success: false, code: 'incomplete-run' });
  });

  test('an aborted run and half a report are not green', async () => {
    expect((await runWith('dotnet', files, trx('Aborted', result('Adds', 'Passed')), 0)).success).toBe(false);
    expect((await runWith('dotnet', files, green.slice(0, -12), 0)).success).toBe(false);
  });
});

describe('swift-test', () => {
  const files = { 'Package.swift': '', 'Tests/ShopTests/CartTests.swift': '' };
  const junit = (inner: string) =>
    `<testsuites><testsuite name="TestResults"><testcase classname="ShopTests.CartTests" name="testAdds" time="0.1">${inner}</testcase></testsuite></testsuites>`;

  test('reads a pass and a failure', async () => {
    const args = { scope: 'convention', files: 'Tests/ShopTests/CartTests.swift' };
    expect(await runWith('swift', files, junit(''), 0, args)).toMatchObject({
      success: true,
      command: expect.arrayContaining(['--filter=(CartTests).*']),
    });
    expect(await runWith('swift', files, junit('<failure message="failure"></failure>'), 1)).toMatchObject({
      failures: [{ name: 'CartTests.testAdds', file: 'Tests/ShopTests/CartTests.swift' }],
    });
  });
});

describe('dart-test', () => {
  const files = { 'pubspec.yaml': '', '.dart_tool/package_config.json': '{}', 'test/cart_test.dart': '' };
  const ran = (id: number, name: string, hidden = false) => [
    { type: 'testStart', test: { id, name, suiteID: 0, line: 3 } },
    { type: 'testDone', testID: id, result: 'success', hidden, skipped: false },
  ];
  const log = (...more: object[]) =>
    [
      { type: 'suite', suite: { id: 0, path: 'test/cart_test.dart' } },
      ...ran(1, 'loading', true),
      ...ran(2, 'adds'),
      ...more,
    ]
      .map((event) => JSON.stringify(event))
      .join('\n');

  test('does not count the loading of a file', async () => {
    const args = { scope: 'convention', files: 'test/cart_test.dart' };
    expect(await runWith('dart', files, log({ type: 'done', success: true }), 0, args)).toMatchObject({
      success: true,
      total: 1,
    });
  });

  test('an error after a test has ended fails it', async () => {
    const report = log({ type: 'error', testID: 2, error: 'boom' }, { type: 'done', success: false });
    expect(await runWith('dart', files, report, 1)).toMatchObject({
      failures: [{ name: 'adds', line: 3, message: 'boom' }],
    });
  });

  test('a report with no end is not green', async () => {
    expect(await runWith('dart', files, log(), 0)).toMatchObject({ success: false, code: 'incomplete-run' });
  });
});
