// Values that no caller should send, and random values that fit a schema.
// No text here is a host, a URL, a command, an absolute path or a path more than one folder up.

export type Schema = Record<string, any>;
export type Random = () => number;

export const pick = <Item>(random: Random, items: readonly Item[]) => items[Math.floor(random() * items.length)];

function nested(levels: number, wrap: (inner: unknown) => unknown) {
  let value: unknown = 1;
  for (let level = 0; level < levels; level++) value = wrap(value);
  return value;
}

/** What JSON can carry, by name. */
export const ODD_JSON: Record<string, unknown> = {
  null: null,
  true: true,
  zero: 0,
  negative: -1,
  fraction: 0.5,
  '2^31': 2 ** 31,
  '2^32 - 1': 2 ** 32 - 1,
  '2^53': 2 ** 53,
  '2^63': 2 ** 63,
  '2^64 - 1 as text': '18446744073709551615',
  'the largest number': Number.MAX_VALUE,
  'the smallest number': Number.MIN_VALUE,
  'NaN as text': 'NaN',
  '1e999 as text': '1e999',
  'empty text': '',
  blanks: ' \t\r\n',
  NUL: 'a\0b.ts',
  'a lone surrogate': 'a\ud800.ts',
  'letters that change length with their case': 'İßẞǅ😀e\u0301\u202e',
  'long text': 'é😀 '.repeat(20_000),
  'one long word': 'x'.repeat(70_000),
  'a broken pattern': '^(a.*[{\\',
  quotes: `"' %s {0} * ? :`,
  'a flag': '--version',
  'a dot': '.',
  'the folder above': '../beside.ts',
  'an empty list': [],
  'a mixed list': [null, 1, 'a.ts', {}, []],
  'a long list': Array(2000).fill('a.ts'),
  'a list as text': '["a.ts", 1',
  'an empty object': {},
  'inherited names': JSON.parse('{"__proto__": {"a": 1}, "constructor": 1, "": 2}'),
  'lists 120 deep': nested(120, (inner) => [inner]),
  'objects 200 deep': nested(200, (inner) => ({ inner })),
};

const cyclic: Record<string, unknown> = {};
cyclic.self = cyclic;
const revoked = Proxy.revocable({}, {});
revoked.revoke();

/** An object with a getter that throws `thrown`. */
export const throwing = (thrown: unknown) => ({
  get field() {
    throw thrown;
  },
});

/** What only JavaScript can send, and that cannot be taken for text. */
export const NEVER_TEXT: Record<string, unknown> = {
  'a cyclic object': cyclic,
  'a BigInt': 2n ** 70n,
  'a symbol': Symbol('odd'),
  'a function': () => 1,
  'a Map': new Map([[1, 2]]),
  'an object without a prototype': Object.create(null),
  'a lone surrogate in a name': { '\ud800': 1 },
  'a revoked proxy': revoked.proxy,
  'a getter that throws': throwing(new Error('no value')),
  'lists 1,000 deep': nested(1000, (inner) => [inner]),
};

export const ODD_VALUES: Record<string, unknown> = {
  ...ODD_JSON,
  ...NEVER_TEXT,
  undefined,
  NaN,
  Infinity,
  'minus zero': -0,
  'an invalid date': new Date(NaN),
  bytes: new Uint8Array(3),
  'a list with holes': Array(3),
};

const WORDS = ['a.ts', 'b.py', 'a.test.js', 'src', 'src/c.rb', 'a.ts#total', 'total', 'first', 'count', 'status'];
const PIECES = [...WORDS, ' ', '\n', '\0', '\ud83d', 'é', '😀', '*', '.*', '(', '[', '{', '"', "'", '#', ':', '-', '9'];

/** A value of the schema's type. One part in ten is taken from `odd` instead. */
export function randomValue(random: Random, schema: Schema, odd: unknown[]): any {
  if (odd.length > 0 && random() < 0.1) return pick(random, odd);
  const some = (make: () => unknown) => Array.from({ length: Math.floor(random() * 4) }, make);
  const variants = schema.anyOf ?? schema.oneOf;
  if (variants) return randomValue(random, pick(random, variants), odd);
  if (schema.enum) return pick(random, schema.enum);
  switch (pick(random, [schema.type].flat())) {
    case 'boolean':
      return random() < 0.5;
    case 'integer':
      return pick(random, [1, 2, 5, 100]);
    case 'number':
      return random() * 2;
    case 'array':
      return some(() => randomValue(random, schema.items ?? {}, odd));
    case 'object':
      return randomFields(random, schema, odd);
    default:
      return random() < 0.7 ? pick(random, WORDS) : some(() => pick(random, PIECES)).join('');
  }
}

/** An object with the schema's required fields, and a third of the others. */
export function randomFields(random: Random, { properties = {}, required = [] }: Schema, odd: unknown[]) {
  const chosen = Object.keys(properties).filter((name) => required.includes(name) || random() < 1 / 3);
  return Object.fromEntries(chosen.map((name) => [name, randomValue(random, properties[name], odd)]));
}
