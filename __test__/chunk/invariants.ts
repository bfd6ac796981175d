// What must hold for the chunks of any text.
import { expect } from 'bun:test';
import { createHash } from 'node:crypto';

const dense = (text: string) => text.replaceAll(/[ \t\r\n\f]+/g, '');
const sorted = (text: string) => [...text].toSorted().join('');

/** The first broken invariant, so that a corpus needs one assertion and not a million. */
export function fault(source: string, chunks, maxTokens = 512): string | undefined {
  const lines = source.split('\n');
  const denseLines = new Map<string, string>();
  if (new Set(chunks.map((it) => it.identifier)).size < chunks.length) return 'an identifier is repeated';
  for (const { identifier, content, token_count, content_hash, ranges, parent_identifier, chunk_type } of chunks) {
    if (!identifier.startsWith(`${parent_identifier}#${chunk_type}`)) return `${identifier} is misnamed`;
    if (token_count !== Math.ceil([...content].length / 3.5)) return `${identifier} has a wrong token count`;
    if (token_count > maxTokens) return `${identifier} is too long`;
    if (!dense(content)) return `${identifier} is blank`;
    if (!content.isWellFormed()) return `${identifier} is cut inside a character`;
    if (content_hash !== createHash('sha256').update(content).digest('hex')) return `${identifier} has a wrong hash`;
    const key = String(ranges);
    if (!denseLines.has(key))
      denseLines.set(key, dense(ranges.flatMap(([first, last]) => lines.slice(first - 1, last)).join('')));
    const sharesLines = ranges.length > 1 && denseLines.get(key).length > dense(content).length;
    if (!sharesLines && !denseLines.get(key).includes(dense(content))) return `${identifier} is not in its ranges`;
  }
  const [all, whole] = [dense(chunks.map((it) => it.content).join('')), dense(source)];
  // The sections of a Rails class are not in source order.
  const same = chunks[0]?.parent_type === 'file' ? all === whole : sorted(all) === sorted(whole);
  return same ? undefined : 'a character is lost or repeated';
}

export function expectInvariants(source: string, chunks, maxTokens = 512) {
  expect(fault(source, chunks, maxTokens)).toBeUndefined();
}

/** The chunks of `before` that are gone after an edit on `line`, other than its own chunk and that one's neighbours. */
export function distantChanges(before, after, line: number) {
  const own = before.findIndex(({ ranges }) => ranges.some(([first, last]) => first <= line && line <= last));
  const kept = new Set(after.map((it) => it.content_hash));
  return before
    .filter((it, index) => Math.abs(index - own) > 1 && !kept.has(it.content_hash))
    .map((it) => it.identifier);
}
