// What is linked into the addon is used, and may be shipped under our MIT licence.
import { expect, test } from 'bun:test';
import { mustRun, root, run, testWith } from '../support/index.ts';

const PERMISSIVE = /^(MIT|Apache-2\.0( WITH LLVM-exception)?|BSD-[23]-Clause|ISC|Zlib|Unicode-[\w.-]+)$/;

/** Each of the terms joined by AND has a permissive choice. */
const isPermissive = (licence: string) =>
  licence.split(' AND ').every((term) => term.split(/ OR |[/()]/).some((choice) => PERMISSIVE.test(choice)));

test('every crate has a permissive licence', () => {
  expect(['MIT OR GPL-2.0-only', '(MIT OR Zlib) AND MPL-2.0', ''].map(isPermissive)).toEqual([true, false, false]);
  const { packages } = JSON.parse(mustRun(root, ['cargo', 'metadata', '--format-version=1', '--locked']));
  expect(packages.length).toBeGreaterThan(100);
  expect(packages.filter(({ license }) => !isPermissive(license ?? '')).map(({ name }) => name)).toEqual([]);
});

testWith('cargo-machete')('no crate is unused', () => {
  expect(run(root, ['cargo-machete'])).toMatchObject({ status: 0 });
});
