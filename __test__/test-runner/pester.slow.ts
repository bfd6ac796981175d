// Our script under real PowerShell. Pester cannot be installed from the registries that we use, so
// a stand-in module returns its pass-through object.
import { expect } from 'bun:test';
import { folder, gitEnv, testWith } from '../support/index.ts';
import { runTests } from './support.ts';

const test = testWith('pwsh');
const files = { 'Cart.Tests.ps1': '' };

function runWith(result: string, containerError: string) {
  const modules = folder({
    'Pester/Pester.psd1': `@{ ModuleVersion = '5.7.1'; RootModule = 'Pester.psm1' }`,
    'Pester/Pester.psm1': `
      function New-PesterConfiguration { @{ Run = @{}; Filter = @{} } }
      function Invoke-Pester($Configuration) {
        $test = [pscustomobject] @{ ShouldRun = $true; Result = 'Passed'; ExpandedName = 'adds'; Duration = [timespan]::Zero }
        $block = @{ Path = @('Cart'); Tests = @($test); Blocks = @() }
        @{ Result = '${result}'; FailedCount = 0; Containers = @(@{ Item = $Configuration.Run.Path[0]; ErrorRecord = @(${containerError}); Blocks = @($block) }) }
      }`,
  });
  return runTests(folder(files), {}, { env: { ...gitEnv, PSModulePath: modules } });
}

test('a passing run is green', async () => {
  expect(await runWith('Passed', '')).toMatchObject({
    success: true,
    testCases: [{ testFile: 'Cart.Tests.ps1', testName: 'Cart > adds' }],
  });
});

test('a failed container fails the run though no test failed', async () => {
  expect(await runWith('Failed', `@{ Exception = @{ Message = 'boom' } }`)).toMatchObject({
    success: false,
    failures: [{ file: 'Cart.Tests.ps1', message: 'boom' }],
  });
});

test('a missing Pester is named', async () => {
  expect((await runTests(folder(files))).error).toContain('Install-Module Pester');
});
