'use strict';
// Seeded edits that mostly keep source and JSON well formed, so that they get past the parsers.
const fs = require('node:fs');
const path = require('node:path');
const { randomSource } = require('../__test__/support/oracle');

const TOKENS = fs
  .readFileSync(path.join(__dirname, 'javascript.dict'), 'utf8')
  .match(/^".*"$/gm)
  .map((entry) => JSON.parse(entry));

const KEYS =
  `__proto__ constructor prototype toString valueOf toJSON length 0 1 x y z $type value size width height data
  format version source settings name property output constants constantTypes argumentTypes argumentsTypes returnType
  functions nativeFunctions subKernels injectedNative functionNodes isRootKernel isSubKernel result a`.split(/\s+/);
const WORDS = 'Number Input Float32Array Float64Array Int8Array Array(2) Array1D(2) single double NaN -0'.split(' ');
const VALUES = [
  ...[
    null,
    true,
    false,
    0,
    1,
    2,
    3,
    -1,
    0.5,
    2 ** 31,
    2 ** 53,
    1e308,
    '',
    '\0',
    '\ud800',
    ...WORDS,
    ...KEYS.slice(0, 6),
  ],
  ...[
    [],
    [2, 2],
    [null],
    [[1], [2]],
    {},
    { 0: 1 },
    { x: 2, y: 2 },
    { length: 2 ** 32 },
    { toString: 0 },
    { toJSON: 0 },
  ],
  { width: 1, height: 1, data: [1, 2, 3, 4] },
  { value: [1, 2], size: [2] },
  { $type: 'Number', value: 'NaN' },
  { name: 'lift', source: 'float lift(float v) { return v; }' },
  'function lift(v) { return v; }',
  'function () { this.color(1, 0, 0); }',
];

const PIECE = /[\w$.]+|[-+*/%&|^<>=!?]+|\s+|[^]/g;
/** A piece that replaces one of its own kind seldom makes a syntax error. */
const kindOf = (piece) => [/^[\w$]/, /^[-+*/%&|^<>=!?]/].findIndex((pattern) => pattern.test(piece));

/** Every `[container, key]` below `container`. */
function placesIn(container, depth = 0) {
  if (typeof container !== 'object' || container === null || depth > 12) return [];
  return Object.keys(container).flatMap((key) => [[container, key], ...placesIn(container[key], depth + 1)]);
}

/** Unlike an assignment, this makes `__proto__` an ordinary key, as `JSON.parse` does. */
const put = (container, key, value) =>
  Object.defineProperty(container, key, { value, enumerable: true, writable: true, configurable: true });

/** Stands for text that is too deep for `JSON.stringify`. */
const DEEP = '\u0001deep';

class Mutator {
  constructor(seed) {
    this.random = randomSource(seed);
  }

  below(count) {
    return Math.floor(this.random() * count);
  }

  pick(choices) {
    return choices[this.below(choices.length)];
  }

  source(text) {
    const pieces = text.match(PIECE) ?? [''];
    const at = this.below(pieces.length);
    const swap = (choices) => () => {
      const choice = this.pick(choices);
      const alike = [...pieces.keys()].filter((index) => kindOf(pieces[index]) === kindOf(choice));
      pieces[this.pick(alike) ?? at] = choice;
    };
    const reuse = swap(pieces.filter((piece) => kindOf(piece) >= 0).concat('0'));
    this.pick([
      reuse,
      reuse,
      reuse,
      swap(TOKENS),
      () => pieces.splice(at, 1 + this.below(8)),
      () => pieces.splice(this.pick([0, at]), 0, this.pick(TOKENS).repeat(this.pick([1, 1, 50]))),
    ])();
    return pieces.join('');
  }

  /** Throws if `text` is not JSON. */
  json(text) {
    const root = { json: JSON.parse(text) };
    for (let edits = 1 + this.below(3); edits > 0; edits--) this.#edit(placesIn(root));
    const [open, close] = this.pick([
      ['[', ']'],
      [`{"${this.pick(KEYS)}":`, '}'],
    ]);
    const depth = this.pick([4, 9, 40, 5000]);
    return JSON.stringify(root.json ?? null).replace(
      JSON.stringify(DEEP),
      () => `${open.repeat(depth)}1${close.repeat(depth)}`,
    );
  }

  #edit(places) {
    if (places.length === 0) return;
    const [[container, key], [donor, donorKey]] = [this.pick(places), this.pick(places)];
    const old = container[key];
    const fresh = structuredClone(this.below(4) === 0 ? donor[donorKey] : this.pick(VALUES));
    const set = (value) => () => put(container, key, value);
    this.pick([
      set(fresh),
      set(fresh),
      set([old]),
      set(put({}, this.pick(KEYS), old)),
      set(this.below(4) === 0 ? DEEP : fresh),
      set(typeof old === 'string' ? this.source(old) : fresh),
      () => (Array.isArray(container) ? container.splice(key, 1) : delete container[key]),
      () => (Array.isArray(container) ? container.push(fresh) : put(container, this.pick(KEYS), fresh)),
    ])();
  }
}

module.exports = { Mutator };
