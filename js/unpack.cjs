// Turns the packed lists of a result into objects. `src/call/packed.rs` describes the form.
'use strict';

/** @import { Packed } from './addon.cjs' */

const WIDE = 1 << 30;

class Reader {
  cell = 0;
  narrowAt = 0;
  wideAt = 0;

  /** @param {Packed} packed */
  constructor({ narrow, wide, cells }) {
    this.narrow = narrow;
    this.wide = wide;
    this.cells = cells;
  }

  more() {
    return this.cell < this.cells.length;
  }

  number() {
    return this.cells[this.cell++];
  }

  text() {
    const length = this.number();
    if (length < WIDE) return this.narrow.slice(this.narrowAt, (this.narrowAt += length));
    return this.wide.slice(this.wideAt, (this.wideAt += length - WIDE));
  }
}

/** In the order of `Kind` in `src/syntax/outline.rs`. */
const KINDS = 'function class interface type enum const variable method property module reexport'.split(' ');

/**
 * Reads what `Symbol::pack` in `src/symbols/list.rs` wrote.
 * @param {unknown[][]} lists
 * @param {Packed} packed
 */
function addSymbols(lists, packed) {
  for (const reader = new Reader(packed); reader.more();) {
    const symbols = (lists[reader.number()] ??= []);
    const flags = reader.number();
    const name = reader.text();
    const kind = KINDS[flags >> 4];
    const exported = (flags & 1) !== 0;
    const signature = reader.text();
    const line = reader.number();
    const endLine = reader.number();
    // Adding a property afterwards costs more than a second literal, and most symbols have a doc.
    /** @type {Record<string, unknown>} */
    const symbol =
      flags & 2
        ? { name, kind, exported, signature, line, endLine, jsdoc: reader.text() }
        : { name, kind, exported, signature, line, endLine };
    if (flags & 4) symbol.isDefault = true;
    if (flags & 8) symbol.from = reader.text();
    symbols.push(symbol);
  }
}

/**
 * Reads what `Chunk::pack` in `src/chunk/types.rs` wrote.
 * @param {unknown[][]} lists
 * @param {Packed} packed
 */
function addChunks(lists, packed) {
  for (const reader = new Reader(packed); reader.more();) {
    const chunks = (lists[reader.number()] ??= []);
    const chunk = {
      identifier: reader.text(),
      chunk_type: reader.text(),
      parent_identifier: reader.text(),
      parent_type: reader.text(),
      content: reader.text(),
      token_count: reader.number(),
      content_hash: reader.text(),
      file_path: reader.text(),
      ranges: /** @type {number[][]} */ ([]),
      context: reader.text(),
      metadata: { language: reader.text(), symbols: /** @type {string[]} */ ([]) },
    };
    for (let left = reader.number(); left > 0; left--) chunk.ranges.push([reader.number(), reader.number()]);
    for (let left = reader.number(); left > 0; left--) chunk.metadata.symbols.push(reader.text());
    chunks.push(chunk);
  }
}

/**
 * @typedef {object} Unpacker
 * @property {(lists: unknown[][], packed: Packed) => void} add Adds each row to the list whose number it starts with.
 * @property {(result: any, lists: unknown[][]) => void} attach Puts those lists, a sparse array, into the result.
 */

/** @type {Unpacker} */
const SYMBOLS = {
  add: addSymbols,
  attach(result, lists) {
    const files = result.files ?? result.results ?? [result];
    lists.forEach((symbols, number) => (files[number].symbols = symbols));
  },
};

/** @type {Unpacker} */
const CHUNKS = {
  add: addChunks,
  attach(result, lists) {
    lists.forEach((chunks) => chunks.forEach((chunk) => result.chunks.push(chunk)));
  },
};

/** @type {Record<string, Unpacker | undefined>} */
const UNPACKERS = { symbols: SYMBOLS, batch_symbols: SYMBOLS, chunk: CHUNKS };

module.exports = { UNPACKERS };
