import { expect, test } from 'bun:test';

import { symbols } from '../../js/index.mjs';

/** A symbol on one line: `first-last kind name: signature`, with `-` before a private one. */
export function show({ line, endLine, kind, name, signature, exported, from }) {
  const lines = line === endLine ? line : `${line}-${endLine}`;
  return `${lines} ${exported ? '' : '-'}${kind} ${name}: ${signature}${from ? ` <${from}>` : ''}`;
}

export async function outline(file: string, source: string) {
  const result = await symbols({ file, source, exported_only: false });
  expect(result.error).toBeUndefined();
  return result;
}

/** One test: `source` has exactly these symbols, with either line ending, and in a file too large to parse whole. */
export function check(title: string, file: string, source: string, expected: string[]) {
  test(title, async () => {
    const result = await outline(file, source);
    expect(result.symbols.map(show)).toEqual(expected);
    expect(result.partial).toBeUndefined();
    expect(await outline(file, source.replaceAll('\n', '\r\n'))).toEqual(result);
    expect(await outline(file, source + '\n'.repeat(1 << 20))).toEqual(result);
  });
}

export const lines = (...all: string[]) => `${all.join('\n')}\n`;
