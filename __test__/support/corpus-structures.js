'use strict';
// The part of the corpus that is about local arrays, objects and the settings that shape a result.
const { input } = require('../..');

const on = (...output) => ({ output });
const scrambled = (length) => Array.from({ length }, (_, index) => (index * 37 + 11) % 23);
const ROWS = Array.from({ length: 41 }, (_, row) => scrambled(row + 25).slice(row));
const EDGES = [
  -300.7,
  -128.5,
  -1,
  -0.5,
  0,
  0.5,
  1.5,
  2.5,
  127,
  254.5,
  255.5,
  256,
  70000,
  2 ** 31,
  2 ** 32 + 512,
  NaN,
  Infinity,
  -Infinity,
];
const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join('\n');

const localArrays = [
  [
    'an insertion sort, whose cells write to different places',
    function (rows) {
      const sorted = new Float32Array(25);
      let count = 0;
      for (const value of rows[this.thread.x]) {
        let at = count++;
        for (; at > 0 && sorted[at - 1] > value; at--) sorted[at] = sorted[at - 1];
        sorted[at] = value;
      }
      return [sorted[0], sorted[12], sorted[this.thread.x % 25]];
    },
    on(41),
    ROWS,
  ],
  [
    'an array made in a loop is a new one each time',
    function (n) {
      let row = new Int32Array(20);
      const first = row;
      row[0] = this.thread.x;
      for (let step = 0; step < n + (this.thread.x % 3); step++) {
        const before = row;
        for (let pass = 0; pass < n; pass++) {
          const next = new Int32Array(20);
          for (let i = 0; i < 20; i++) next[i] = (row[i] + (i > 0 ? row[i - 1] : 0)) % 1009;
          row = next;
        }
        row[1] += before[2];
      }
      return [row[1], row[5], first[0] + first[1], +(first === row)];
    },
    { output: [37], needsDoubles: true },
    3,
  ],
  [
    'a function changes the array that it is given, and returns its own',
    function () {
      const bump = (values, at) => (values[at] += 2);
      const make = (seed) => new Array(40).fill(seed);
      const [a, b] = [make(1), make(this.thread.x)];
      const chosen = this.thread.x % 2 ? a : b;
      bump(chosen, this.thread.x);
      return [a[this.thread.x], b[this.thread.x], chosen.length];
    },
    on(40),
  ],
  [
    'a variable holds an argument or a local array',
    function (v) {
      const own = new Float64Array([7, 8, 9]);
      const either = this.thread.x % 2 ? own : v;
      return either[this.thread.x % 3] + either.length;
    },
    on(9),
    [1, 2, 3, 4],
  ],
  [
    'a long plain array keeps booleans, holes and whole numbers',
    function (words) {
      const seen = new Array(30).fill(false);
      const sparse = new Array(30);
      seen[this.thread.x] = true;
      sparse[this.thread.x] = words[this.thread.x] >>> 0;
      return [+(seen[4] === true), +(seen[4] === 0), +(sparse[3] === undefined), sparse[this.thread.x] & 0xff];
    },
    on(6),
    Int32Array.of(-1, 2 ** 30 + 1, 5, -77, 2 ** 24 + 1, 0),
  ],
  ...['Int8', 'Uint8', 'Uint8Clamped', 'Int16', 'Uint16', 'Int32', 'Uint32', 'Float32'].map((type) => [
    `a local ${type}Array converts what it is given`,
    `function (v) { const a = new ${type}Array(2); a[1] = v[this.thread.x]; return a[1]; }`,
    on(EDGES.length),
    Float32Array.from(EDGES),
  ]),
  [
    'lengths come from constants, arguments and other arrays',
    function (v, n) {
      const a = new Float32Array(this.constants.radius * 2 + 1).fill(2, 1, -1);
      const b = new Uint8Array(v.length + n);
      const copy = new Int16Array(v);
      return [a.length + a[0] + a[1] + a[a.length - 1], b.length, Math.max(...copy), Array(3).fill(5)[2]];
    },
    { output: [2], constants: { radius: 3 } },
    [4, 9, 2, 6, 1],
    2,
  ],
  [
    '64 KiB of local array',
    function () {
      const big = new Float32Array(16384);
      big[this.thread.x * 1000] = 3;
      return big[2000] + big[16383];
    },
    on(17),
  ],
  [
    'tables of constants',
    function () {
      const words = [0x428a2f98, 0xf1374491, 0xb5c0fbcf, 1, 2, 3, 4, 5, 6, 7];
      const signed = [-1, 0, 1, -1, 0, 1, -1, 0, 1, 9];
      const parts = [0.5, 0.25, -0, NaN, 1, 2, 3, 4, 5, 6];
      return [words[this.thread.x] & 0xfff, signed[this.thread.x] + signed[9], parts[this.thread.x]];
    },
    on(10),
  ],
  [
    'a long literal that is written, or swapped for a list',
    function () {
      const counts = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
      const alias = counts;
      alias[this.thread.x]++;
      let other = [1, 2, 3, 4, 5, 6, 7, 8, 9];
      if (this.thread.x > 4) other = [this.thread.x, 0, 0, 0, 0, 0, 0, 0, 0];
      return [counts[3], other[0]];
    },
    on(10),
  ],
  [
    'a filled array holds one array many times',
    function () {
      const rows = new Array(3).fill([1, 2]);
      rows[this.thread.x][0] = 5 + this.thread.x;
      return rows[0];
    },
    on(3),
  ],
  [
    'one variable holds rows of arrays with different numbers of axes',
    function (line, rows, cube) {
      const { x } = this.thread;
      const own = new Float32Array(3).fill(x);
      let [row, sum] = [own, 0];
      for (let turn = x; turn < x + 3; turn++) {
        for (const value of row) sum = (sum * 3 + value + row.length) % 1009;
        if (turn % 4 === 0) row = rows[turn];
        else if (turn % 4 === 1) row = line;
        else row = turn % 4 === 2 ? cube[x % 2][1] : own;
      }
      const plane = x % 3 ? rows : cube[1];
      return [sum, row[1], plane[1][1], plane.length];
    },
    on(19),
    scrambled(6),
    ROWS,
    [ROWS.slice(0, 2).map((row) => row.slice(20)), ROWS.slice(2, 4).map((row) => row.slice(20))],
  ],
  [
    'rest parameters and elements',
    function (rows, ...weights) {
      const [first, , ...others] = rows[this.thread.x];
      const weigh = (scale, ...values) => {
        let sum = 0;
        for (let i = 0; i < values.length; i++) sum += values[i] * weights[i % weights.length];
        return sum * scale;
      };
      return [weigh(first, ...others), weigh(2), others.length, Boolean(first % 3) + Boolean() + Number()];
    },
    on(9),
    ROWS,
    2,
    -3,
  ],
];

const objects = [
  [
    'objects alias, and spreading copies',
    function () {
      const a = { x: this.thread.x, inner: { y: 1 } };
      const [b, c] = [a, { ...a }];
      b.x += 10;
      c.inner.y++;
      return [a.x, c.x, a.inner.y, +(a === b) + 2 * (a === c)];
    },
    on(5),
  ],
  [
    'objects pass through functions and loops, in any order of fields',
    function (rows) {
      const better = (best, value, at) => (best === null || value > best.value ? { at, value } : best);
      let best = null;
      for (let at = 0; at < rows[0].length; at++) best = better(best, rows[this.thread.x][at], at);
      const { value, at: index, missing = 4 } = this.thread.x ? best : { value: -1, at: -1 };
      return [value, index, missing];
    },
    on(41),
    ROWS,
  ],
  [
    'an array of objects, at a computed index',
    function () {
      const balls = [
        { r: 1, length: 2, hit: false },
        { r: 3, length: 4, hit: false },
      ];
      balls[this.thread.x % 2].hit = true;
      let sum = 0;
      for (const { r, length, hit } of balls) if (hit === true) sum += r * length;
      return sum;
    },
    on(4),
  ],
  [
    'for...of over rows, with labels, and into an outer variable',
    function (m) {
      let [sum, last] = [0, -1];
      rows: for (const row of m) {
        for (last of row) {
          if (last === this.thread.x) continue rows;
          if (sum > 900) break rows;
          sum += last;
        }
      }
      for (var [p, q] of [
        [1, 2],
        [3, 4],
      ])
        sum += p * q;
      return [sum, last, q];
    },
    on(23),
    input(ROWS.flat(), [25, 41]),
  ],
  [
    'what starts as null or undefined becomes an array further down a loop',
    function (n) {
      let before = null;
      let total = 0;
      let count;
      for (let step = 0; step < n; step++) {
        if (before) {
          const [first] = before;
          for (const item of before) total += item * first;
        }
        total += count ?? 100;
        count = step;
        before = step % 2 ? new Float32Array([step, this.thread.x]) : null;
      }
      return total;
    },
    on(9),
    7,
  ],
  [
    'holes and null fields take arrays and objects',
    function (v) {
      const points = new Array(3);
      const grid = new Array(2);
      for (let index = 0; index < 3; index++) points[index] = { x: v[index], y: this.thread.x };
      for (let row = 0; row < 2; row++) grid[row] = new Array(3).fill(row);
      grid[1][this.thread.x] = 9;
      const found = { best: null, changes: 0 };
      for (const point of points) {
        if (found.best === null || point.x * point.y > found.best.x)
          [found.best, found.changes] = [point, found.changes + 1];
      }
      const x = found.best.x;
      if (this.thread.x === 1) found.best = null;
      return [
        x,
        found.changes,
        grid[1][1],
        (found.best === null) + 2 * (found.best === undefined) + 4 * (found.best == undefined),
      ];
    },
    on(3),
    [2, 1, 5],
  ],
  [
    'options with defaults',
    function (v) {
      const total = ({ a = 1, b = 2 } = {}) => 10 * a + b;
      return [total(), total({ a: v[this.thread.x] }), total({ b: 0 })];
    },
    on(2),
    [3, 4],
  ],
  [
    'swaps',
    function () {
      let [a, b] = [this.thread.x, 2];
      const [list, memory] = [[1, 2, 3], new Float32Array([4, 5, 6])];
      const i = this.thread.x % 3;
      [a, b] = [b, a];
      [list[i], list[0]] = [list[0], list[i]];
      [memory[i], memory[2]] = [memory[2], memory[i]];
      return [a - b, list[0], memory[2], memory[i]];
    },
    on(7),
  ],
  [
    'a hundred ways out',
    `function (v) { ${lines(100, (n) => `if (v[this.thread.x] === ${n}) return v[${n}] + 0.5;`)} }`,
    on(120),
    Array.from({ length: 120 }, (_, n) => 119 - n),
  ],
  [
    'a hundred cases',
    `function (v) { let r = -1; switch (this.thread.x) { ${lines(100, (n) => `case ${n}: r = v[${n}]; break;`)} } return r; }`,
    on(120),
    scrambled(100),
  ],
];

const results = [
  ...['Int8', 'Uint8', 'Uint8Clamped', 'Int16', 'Uint16', 'Int32', 'Uint32', 'Float64'].flatMap((type) => {
    const settings = { format: `${type}Array`, needsDoubles: type === 'Float64' };
    return [
      [
        `format ${type}Array`,
        'function (v) { return v[this.thread.x]; }',
        { ...settings, ...on(EDGES.length) },
        Float32Array.from(EDGES),
      ],
      [
        `format ${type}Array, three to a cell`,
        'function () { const { x, y } = this.thread; return [x, -y, x * y]; }',
        { ...settings, ...on(531, 3) },
      ],
    ];
  }),
  [
    'a format keeps whole numbers exact',
    'function () { return this.thread.x * 123456789 + 1; }',
    { output: [30], format: 'Uint32Array' },
  ],
  [
    'doubles equal V8 to the bit',
    function (a, b) {
      const [x, y] = [a[this.thread.x], b[this.thread.x]];
      return [x / y, x * y + 0.1, Math.sqrt(x), x % y];
    },
    { output: [4], precision: 'double', needsDoubles: true },
    [0.30000000000000004, 1e300, 7, 1 / 3],
    Float64Array.of(0.1, 3e-5, 49, 1e-9),
  ],
  ...['sum', 'min', 'max'].flatMap((reduce) => [
    [
      `${reduce} of a volume`,
      'function () { const { x, y, z } = this.thread; return ((x * 7 + y * 3 + z) % 19) - 30.5; }',
      { output: [67, 5, 3], reduce },
    ],
    [`${reduce} of one cell`, '() => 4', { output: [1], reduce }],
    [`${reduce} with NaN`, 'function () { return this.thread.x === 333 ? NaN : 1; }', { output: [1000], reduce }],
    [
      `${reduce} with an infinity`,
      'function () { return this.thread.x === 5 ? -Infinity : 1; }',
      { output: [300], reduce },
    ],
    [`${reduce} of bytes`, 'function () { return this.thread.x * 3; }', { output: [300], reduce, format: 'Int8Array' }],
    [
      `${reduce} of words`,
      'function () { return 4e9 + this.thread.x; }',
      { output: [300], reduce, format: 'Uint32Array', needsDoubles: true },
    ],
  ]),
  [
    'a sum that cancels',
    'function () { return [1e8, 1, -1e8][this.thread.x % 3]; }',
    { output: [3000], reduce: 'sum' },
  ],
];

module.exports = [...localArrays, ...objects, ...results];
