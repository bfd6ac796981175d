// Whole libraries against an independent tool, and with an edit in progress.
import { describe, expect } from 'bun:test';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { mustRun, seeded, testWith } from '../support';
import { halfTypedLine, missingCloser, survival } from './damage';
import { libraries } from './libraries';
import { type Row, ourRows, score } from './oracles/compare';
import { ctagsRows } from './oracles/ctags';
import { compilerRows } from './oracles/typescript';

const TEN_MINUTES = 600_000;

const key = ({ file, line, name, kind, exported }: Row) =>
  `${file}:${line} ${kind} ${name} ${exported ? 'exported' : 'private'}`;
const keyWithEnd = (row: Row) => `${key(row)} to ${row.endLine}`;

const script = (program: string, name: string) => (cwd: string, files: string[]) =>
  JSON.parse(mustRun(cwd, [program, join(import.meta.dir, 'oracles', name)], { input: files.join('\n') }));

describe("name, kind, visibility and lines agree with the language's own parser", () => {
  for (const [language, programs, oracle, keyOf] of [
    ['TypeScript', [], compilerRows, keyWithEnd],
    ['Python', ['python3'], script('python3', 'python.py'), keyWithEnd],
    ['Ruby', ['ruby', 'apt-get'], script('ruby', 'ruby.rb'), key],
  ]) {
    testWith(...programs)(
      language,
      async () => {
        const { cwd, files } = libraries[language].open();
        const { precision, recall } = score(language, await ourRows(cwd, files), oracle(cwd, files), keyOf);
        expect(Math.min(precision, recall)).toBeGreaterThanOrEqual(0.999);
      },
      TEN_MINUTES,
    );
  }
});

describe('the names in each file agree with Universal Ctags', () => {
  for (const [language, least] of Object.entries({
    Rust: 0.99,
    Go: 0.99,
    Java: 0.99,
    C: 0.99,
    'C++': 0.98,
    'C#': 0.99,
    PHP: 0.99,
  })) {
    testWith('ctags', 'apt-get')(
      language,
      async () => {
        const { cwd, files } = libraries[language].open();
        // Ctags has no tag for these.
        const isTagged = ({ kind }: Row) => kind !== 'reexport' && !(language === 'Rust' && kind === 'const');
        const ours = (await ourRows(cwd, files)).filter(isTagged);
        const ownName = ({ file, name }) => `${file} ${name.split('.').at(-1).replaceAll(' ', '')}`;
        const { precision, recall } = score(language, ours, ctagsRows(language, cwd, files), ownName);
        expect(Math.min(precision, recall)).toBeGreaterThanOrEqual(least);
      },
      TEN_MINUTES,
    );
  }
});

describe('symbols survive an edit in progress', () => {
  for (const [language, library] of Object.entries(libraries)) {
    testWith('apt-get', 'python3')(
      language,
      async () => {
        const { cwd, files } = library.open();
        const sample = files.filter((_, index) => index % Math.ceil(files.length / 100) === 0);
        const sources = sample
          .map((file) => [file, readFileSync(join(cwd, file), 'utf8')])
          .filter(([, text]) => text.length < 100_000);
        const halfTyped = await survival(sources, halfTypedLine, seeded(1), 5);
        const unclosed = await survival(sources, missingCloser, seeded(2), 5);
        console.log(language, JSON.stringify({ halfTyped, unclosed }));
        expect(halfTyped.mean).toBeGreaterThanOrEqual(0.95);
        expect(unclosed.mean).toBeGreaterThanOrEqual(0.9);
      },
      TEN_MINUTES,
    );
  }
});
