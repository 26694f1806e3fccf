'use strict';
const { EDGES, ROWS, on, scrambled } = require('./data');

module.exports = [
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
