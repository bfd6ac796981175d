// What Universal Ctags finds, reduced to what we call a symbol.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { mustRun } from '../../support';

/** The kinds of tag that are symbols. Enum members, locals, packages and the like are not. */
const KINDS = {
  Rust: 'module struct interface function enum typedef variable macro field method',
  Go: 'func const type var struct interface member methodSpec talias',
  Java: 'annotation class field enum interface method',
  C: 'macro function enum member prototype struct typedef union variable externvar',
  'C++': 'macro function enum member prototype struct typedef union variable externvar class namespace',
  'C#': 'class event field enum interface method namespace property struct typedef',
  PHP: 'class define function interface namespace trait variable',
};

const BODIES = new Set(['function', 'func', 'method']);

export function ctagsRows(language: string, cwd: string, files: string[]) {
  const kinds = KINDS[language].split(' ');
  const command = [
    'ctags',
    '--output-format=json',
    '--fields=+ne',
    `--language-force=${language}`,
    '--extras=-{anonymous}',
    '--sort=no',
  ];
  const output = mustRun(
    cwd,
    [...command, `--kinds-${language}=${kinds.map((kind) => `{${kind}}`).join('')}`, '-L', '-', '-f', '-'],
    { input: files.join('\n') },
  );
  const tags = output
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  // A macro without a value is an include guard or a switch.
  const lineOf = (tag) => readFileSync(join(cwd, tag.path), 'utf8').split('\n')[tag.line - 1];
  const isSwitch = (tag) => tag.kind === 'macro' && /define\s+\w+\s*($|\/[*/])/.test(lineOf(tag));
  return tags
    .filter((tag) => !BODIES.has(tag.scopeKind) && !isSwitch(tag))
    .map((tag) => ({ file: tag.path, name: tag.name, line: tag.line }));
}
