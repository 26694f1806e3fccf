'use strict';
const { lines, on } = require('./data');

/** `count` variables that each take the next one's value, so that a change takes as many rounds to get through them. */
const rotation = (count, last) => `${lines(count, (n) => `let v${n} = ${n === 0 ? 'this.thread.x' : n};`)}
  for (let t = 0; t < 400; t++) { const next = ${last}; ${lines(count - 1, (n) => `v${n} = v${n + 1};`)} v${count - 1} = next; }`;

module.exports = [
  [
    'a short quotient of a long dividend is rounded from the exact one',
    'function (v) { return (Math.trunc((v[this.thread.x] % 2 ** 40) / 1000) % 2 ** 54) % 59; }',
    { ...on(2), needsDoubles: true },
    Int32Array.of(2000000999, -1999999999),
  ],
  [
    'a whole number stays whole through Math.fround',
    'function (v) { return Math.floor(Math.fround(v[this.thread.x]) / 3) % 7; }',
    { ...on(2), needsDoubles: true },
    Uint32Array.of(4000000512, 3000000256),
  ],
  [
    'a Math function ignores what `map` passes besides',
    'function (v) { return v.map(Math.abs)[this.thread.x]; }',
    on(2),
    [-1, 2],
  ],
  ...[3, 6, 30, 70].flatMap((count) => [
    [
      `${count} rotating counters leave another loop exact`,
      `function () { ${rotation(count, 'v0 + 1')}
      let r = this.thread.x + 1;
      for (let t = 0; t < 100; t++) r = (r * 16807) % 2147483647;
      return (r % 1000) + v0; }`,
      { ...on(3), needsDoubles: count > 50 },
    ],
    [
      `a recurrence of ${count} terms`,
      `function () { ${rotation(count, '(v0 * 1001 + v1) % 1000000007')} return v0 % 1000; }`,
      { ...on(3), needsDoubles: count > 6 },
    ],
  ]),
  [
    'a whole number with no bound keeps its digits',
    function (turns) {
      let [a, b] = [this.thread.x, 1];
      for (let turn = 0; turn < turns; turn++) [a, b] = [b, a + b];
      return [a - 12586269025, +(a === 12586269025)];
    },
    { ...on(1), needsDoubles: true },
    50,
  ],
  ...[1, 2 ** 23 + 1].map((size) => [
    `a sum of whole numbers of about ${size} keeps its last digit`,
    function (values) {
      let total = this.thread.x;
      for (const value of values) total += value;
      return total - 4 * values[0];
    },
    { ...on(3), needsDoubles: size > 1 },
    Int32Array.of(size, size, size + 1, size),
  ]),
  [
    'fround rounds a word up past 32 bits',
    function (words) {
      const rounded = Math.fround(words[this.thread.x]);
      return [rounded % 1000, rounded >>> 1, +(rounded > 4294967295)];
    },
    { ...on(3), needsDoubles: true },
    Uint32Array.of(4294967295, 4294967200, 2147483647),
  ],
  [
    'only a number is an index',
    function (values) {
      const index = [null, true, undefined, 1][this.thread.x];
      return [values[index] ?? 0, [5, 6][index] ?? 0];
    },
    on(4),
    [7, 8],
  ],
  [
    "Number's tests do not convert",
    function () {
      const value = [undefined, null, true, NaN, 2.5, 3][this.thread.x];
      return (
        Number.isNaN(value) +
        2 * Number.isFinite(value) +
        4 * Number.isInteger(value) +
        8 * isNaN(value) +
        16 * isFinite(value) +
        32 * Number.isSafeInteger(value)
      );
    },
    on(6),
  ],
  [
    'a boolean in an array stays a boolean',
    function (mask, mixed) {
      const { x } = this.thread;
      return [
        +(mask[1][x] === true),
        +(mask[0][x] === 0),
        +(mixed[x] === true),
        +(mixed[x] === 1),
        mask[1][x] + mixed[x],
      ];
    },
    on(3),
    [
      [true, false, false],
      [false, true, true],
    ],
    [true, 1, false],
  ],
  [
    'literals just under a half round down',
    'function () { return [Math.round(0.49999999999999994), Math.round(-0.5000000000000001), Math.round(4503599627370495.5) % 2]; }',
    on(1),
  ],
  [
    'a sum of 3000 terms',
    `function (a) { return ${Array.from({ length: 3000 }, (_, n) => `a[${n % 2}]`).join(' + ')}; }`,
    on(1),
    [1, 2],
  ],
];
