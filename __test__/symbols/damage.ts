// Breaks a file as an edit in progress does, and measures how many of its symbols are still found.
import { symbols } from '../../js/index.mjs';

type Damage = (lines: string[], random: () => number) => number | undefined;

function pick(lines: string[], pattern: RegExp, random: () => number) {
  const candidates = lines.flatMap((line, index) => (pattern.test(line) ? [index] : []));
  return candidates[Math.floor(random() * candidates.length)];
}

export const halfTypedLine: Damage = (lines, random) => {
  const index = pick(lines, /^\s*[^\s*/#].{8}/, random);
  if (index === undefined) return undefined;
  const indent = lines[index].search(/\S/);
  lines[index] = lines[index].slice(0, indent + 1 + Math.floor(random() * (lines[index].length - indent - 1)));
  return index;
};

/** Python has no braces, so there it is a closing bracket, and in Ruby an `end`. */
export const missingCloser: Damage = (lines, random) => {
  const index = pick(lines, /^\s*([})\]][;,)]*|end)\s*$/, random);
  if (index !== undefined) lines[index] = '';
  return index;
};

/** The share of symbols that keep their name and line, over `rounds` damaged copies of each file. */
export async function survival(
  sources: [file: string, source: string][],
  damage: Damage,
  random: () => number,
  rounds: number,
) {
  const symbolsIn = async (file: string, source: string) =>
    (await symbols({ file, source, exported_only: false })).symbols;
  const shares: number[] = [];
  let worst = { share: 1, where: '' };
  for (const [file, source] of sources) {
    const before = await symbolsIn(file, source);
    for (let round = 0; round < rounds && before.length >= 10; round++) {
      const lines = source.split('\n');
      const index = damage(lines, random);
      if (index === undefined) break;
      // Cutting the line that names a class renames its members, so there they go by their own names.
      const renames = before.some((it) => it.line === index + 1 && it.endLine > it.line);
      const key = ({ name, line }) => `${line} ${renames ? name.split('.').at(-1) : name}`;
      const after = new Set((await symbolsIn(file, lines.join('\n'))).map(key));
      const share = before.filter((it) => after.has(key(it))).length / before.length;
      if (share < worst.share) worst = { share, where: `${file}:${index + 1} ${JSON.stringify(lines[index])}` };
      shares.push(share);
    }
  }
  return { mean: shares.reduce((sum, share) => sum + share, 0) / shares.length, trials: shares.length, worst };
}
