'use strict';
// The kernels of `doctor --verify`. Each is plain JavaScript that stays inside its arrays, so running it as that gives its answer.

/**
 * @typedef {object} Case
 * @property {string} body That of a function of `a` and `b`, in which `x` and `y` are the cell's.
 * @property {any[]} args
 * @property {{ output: number[], precision?: string, format?: string, reduce?: 'sum' | 'min' | 'max' }} settings
 * @property {number} [tolerance] Relative or absolute. With none, each number must be exact.
 */

const FLOATS = [0, -0, 1, -1, 0.5, -0.5, 1.5, 2.5, -2.75, 3, 7, 0.125, 12, -33.25, 80, 1000, Infinity, -Infinity, NaN];
const WORDS = [0, 1, -1, 2, 7, -9, 31, 32, 255, 256, 65535, 46341, 2 ** 24 + 1, 2 ** 31 - 1, -(2 ** 31), 0x55aa55aa];
const INTEGERS = [Int8Array, Uint8Array, Int16Array, Uint16Array, Int32Array, Uint32Array];
const FORMATS = [...INTEGERS, Uint8ClampedArray, Float32Array].map(({ name }) => name);
const PRECISIONS = /** @type {const} */ ([
  ['single', Float32Array, 2e-5],
  ['double', Float64Array, 1e-12],
]);

/** @param {number} length Small whole numbers, whose sums and products are exact. */
const digits = (length) => new Float32Array(length).map((_, index) => (index * 37 + (index >> 3) + 11) % 23);

/** @returns {Generator<Case>} */
function* arithmetic() {
  const unary = 'acos acosh asin asinh atan atanh cbrt cos cosh exp expm1 log log10 log1p log2 sin sinh sqrt tan tanh';
  const exact = [
    'a[x] + b[y]',
    'a[x] - b[y]',
    'a[x] * b[y]',
    'a[x] % b[y]',
    'Math.min(a[x], b[y])',
    'Math.max(a[x], b[y])',
    '-a[x]',
    'a[x] * 0',
    '0 / a[x]',
    'a[x] / 0',
    'a[x] | 0',
    'a[x] || b[y]',
    ...['<', '<=', '===', '!=='].map((test) => `a[x] ${test} b[y] ? 1 : 0`),
    '!(a[x] < b[y]) ? a[x] : b[y]',
    ...['abs', 'ceil', 'floor', 'round', 'sign', 'trunc'].map((name) => `Math.${name}(a[x])`),
  ];
  const rounded = [
    'a[x] / b[y]',
    'Math.atan2(a[x], b[y])',
    'Math.hypot(a[x], b[y])',
    'Math.pow(a[x], b[y] % 5)',
    ...unary.split(' ').map((name) => `Math.${name}(a[x])`),
  ];
  for (const [precision, Type, tolerance] of PRECISIONS) {
    const [args, settings] = [
      [Type.from(FLOATS), Type.from(FLOATS)],
      { output: [FLOATS.length, FLOATS.length], precision },
    ];
    for (const value of exact) yield { body: `return ${value};`, args, settings };
    for (const value of rounded) yield { body: `return ${value};`, args, settings, tolerance };
  }
  const large = Float32Array.of(3e38, 1e38, 2e38, 1e30, 3, 1e-3);
  const settings = { output: [6, 6] };
  yield { body: 'return a[x] % b[y];', args: [large, large], settings };
  yield { body: 'return a[x] / b[y];', args: [large, large], settings, tolerance: 2e-5 };
  yield { body: 'return Math.fround(a[x] + 1e8) - 1e8;', args: [digits(6), 0], settings };
}

/** @returns {Generator<Case>} A driver may make a number whole in one way for small ones, and in another for large ones. */
function* rounding() {
  const values = ['a[x] | 0', 'a[x] % 1', ...['ceil', 'floor', 'round', 'trunc'].map((name) => `Math.${name}(a[x])`)];
  const numbers = Array.from({ length: 360 }, (_, index) => Math.log(index + 2) * (-1) ** index * 2 ** (index >> 2));
  for (const [precision, Type] of PRECISIONS) {
    const settings = { output: [numbers.length], precision };
    for (const value of values) yield { body: `return ${value};`, args: [Type.from(numbers), 0], settings };
  }
}

/** @returns {Generator<Case>} */
function* integers() {
  const values = [
    'a[x] & b[y]',
    'a[x] ^ ~b[y]',
    'a[x] << b[y]',
    'a[x] >> b[y]',
    'a[x] >>> b[y]',
    'Math.imul(a[x], b[y])',
    'Math.clz32(a[x])',
    'a[x] + b[y]',
    'a[x] % ((b[y] & 1023) + 1)',
    'Math.floor(a[x] / ((b[y] & 1023) + 1))',
    '((a[x] >>> 1) * (b[y] & 0xfffff) + 12345) % 2147483647',
    '((a[x] >>> 0) * 16807) % ((b[y] >>> 1) + 1)',
  ];
  for (const Type of INTEGERS) {
    const settings = { output: [WORDS.length, WORDS.length], format: 'Int32Array' };
    for (const value of values)
      yield { body: `return ${value};`, args: [Type.from(WORDS), Type.from(WORDS)], settings };
  }
}

/** @returns {Generator<Case>} */
function* results() {
  for (const format of FORMATS) {
    for (const output of [[7], [33, 5], [70_001]]) {
      const args = [digits(output[0]), 0];
      yield { body: 'return a[x] * 37.5 - 300 + y;', args, settings: { output, format } };
      if (output[0] < 100) yield { body: 'return [a[x], -x, 999 * y];', args, settings: { output, format } };
    }
  }
  for (const reduce of /** @type {const} */ (['sum', 'min', 'max'])) {
    for (const output of [[1], [1000], [1031, 300]]) {
      for (const odd of ['-5', 'NaN'])
        yield {
          body: `return x === ${output[0] >> 1} ? ${odd} : a[x] + y;`,
          args: [digits(output[0]), 0],
          settings: { output, reduce },
        };
    }
    yield { body: 'return 3e38;', args: [0, 0], settings: { output: [5000], reduce }, tolerance: 1e-5 };
  }
}

/** @returns {Generator<Case>} */
function* control() {
  const table = Array.from(digits(700)).join(', ');
  const bodies = [
    'let at = x, last; do { last = a[at++]; } while (last < 17 && at < 90); return last;',
    'let n = x + 1, steps = 0; while (n !== 1) { n = n & 1 ? (3 * n + 1) | 0 : n >> 1; steps++; } return steps;',
    'search: for (let i = 0; i < b; i++) for (let j = 0; j < i; j++) { if (a[j] > 21) continue search; if (a[i] + a[j] === x) return 100 * i + j; } return -1;',
    'let s = 0; for (let i = 0; i < b; i++) switch ((a[i] + x) % 4) { case 0: s += 1; case 1: s += 2; break; case 2: continue; default: s -= a[i]; } return s;',
    `${Array.from({ length: 30 }, (_, i) => `if (a[x + ${i}] === 5) return ${i};`).join(' ')} return -1;`,
    'let s = 0; for (let i = 0; i < 1000 * b + x; i++) s = (s * 31 + i) & 0xffff; return s;',
    'let s = 0; for (let i = 0; i < 3000 * b + x; i++) s = (s * 31 + i) & 0xffff; return s;',
    `let s = 0; ${Array.from({ length: 100 }, (_, i) => `if (a[${i}] + ${i} < 3 * x) { s += a[${99 - i}];`).join(' ')}${' }'.repeat(100)} return s;`,
    `const table = [${table}]; return table[x * 11] + table[699 - x];`,
    ...[25, 600].map(
      (
        length,
      ) => `const sorted = new Float32Array(${length}); for (let count = 0; count < 25; count++) { const value = a[x + count]; let at = count;
      for (; at > 0 && sorted[at - 1] > value; at--) sorted[at] = sorted[at - 1]; sorted[at] = value; } return [sorted[0], sorted[12], sorted[x % 25]];`,
    ),
    'let s = 0; for (let i = 0; i < b; i++) s += a[i] * (i - i) + Infinity * (i % 2); return s;',
  ];
  for (const body of bodies)
    for (const output of [[19], [61]]) yield { body, args: [digits(100), 30], settings: { output } };
}

/** @returns {Generator<Case>} */
function* products() {
  const rows = (/** @type {number} */ count, /** @type {number} */ length) =>
    Array.from({ length: count }, (_, row) => digits(length + row).slice(row));
  for (const [width, height, depth] of [
    [64, 64, 32],
    [97, 65, 19],
    [33, 130, 50],
  ]) {
    const [loop, settings] = ['let s = 0; for (let i = 0; i < a[0].length; i++)', { output: [width, height] }];
    yield {
      body: `${loop} s += a[y][i] * b[i][x]; return s;`,
      args: [rows(height, depth), rows(depth, width)],
      settings,
    };
    yield {
      body: `${loop} s = Math.max(s, a[y][i] - b[x][i]); return s > 20 ? s : -x;`,
      args: [rows(height, depth), rows(width, depth)],
      settings,
    };
  }
}

const cases = () => [arithmetic, rounding, integers, results, control, products].flatMap((family) => [...family()]);

module.exports = { cases };
