'use strict';
const { input } = require('../../..');
const { grid, on, ramp } = require('./data');

module.exports = [
  [
    'destructuring',
    function (v) {
      const {
        thread: { x },
        constants: { scale },
        output,
      } = this;
      let [a, , b = 4, c = 5] = v;
      [a, b] = [b, a];
      return [a * scale, b + x, c, output.x];
    },
    { output: [2], constants: { scale: 3 } },
    [1, 2, 3],
  ],
  [
    'matrices',
    function () {
      const m = [
        [1, 2, 3],
        [4, 5, 6],
        [7, 8, 9],
      ];
      m[this.thread.y][1] = -1;
      return m[this.thread.x][this.thread.y] + m[2][this.thread.x];
    },
    on(3, 3),
  ],
  [
    'arrays alias',
    function () {
      const a = [1, 2];
      let b = [3, 4];
      const old = b;
      if (this.thread.x > 0) b = a;
      b[0] = 9;
      return [a[0], old[0], b[1]];
    },
    on(2),
  ],
  [
    'a callee changes its argument',
    function () {
      function bump(v) {
        v[1] += 1;
      }
      const v = [this.thread.x, 0];
      bump(v);
      bump(v);
      return v;
    },
    on(2),
  ],
  [
    'each pass of a loop makes a new array',
    function () {
      let previous,
        current = [0, 1];
      for (let i = 0; i <= this.thread.x; i++) {
        if (previous) previous[0] = -previous[0];
        previous = current;
        current = [previous[1], previous[0] + previous[1]];
      }
      return [previous[0], current[0], current[1]];
    },
    on(9),
  ],
  [
    'a variable holds either argument',
    function (a, b) {
      let source = a;
      if (this.thread.x % 2) source = b;
      return source[this.thread.x] + source.length;
    },
    on(6),
    ramp(6),
    ramp(9, Int16Array, -2),
  ],
  [
    'short rows are returned',
    function (m) {
      return this.thread.x === 1 ? [0, 0, 7] : m[this.thread.x];
    },
    on(3),
    grid(3, 3),
  ],
  [
    'an index out of range reads 0',
    function (m) {
      return [m[0][2], m[1][-1], m[2][0], m[1e9][0] + m[0][NaN]];
    },
    on(1),
    [
      [1, 2],
      [3, 4],
    ],
  ],
  [
    'an index that would wrap reads 0',
    function (v, far) {
      return v[far * 65536 + this.thread.x];
    },
    on(20),
    ramp(20),
    65536,
  ],
  [
    'a fractional index truncates',
    function (v) {
      return [v[this.thread.x / 2], v[this.thread.x * 0.75 - 0.5]];
    },
    on(9),
    ramp(9, Float32Array, 10),
  ],
  [
    'an index past 2^24',
    function (bytes, stride) {
      return bytes[4096 * stride + this.thread.x];
    },
    on(3),
    Object.assign(new Uint8Array(2 ** 24 + 8), { [2 ** 24 + 1]: 5 }),
    4096,
  ],
  [
    'indices read from arrays',
    function (prices, shelves, basket) {
      return prices[shelves[basket[this.thread.x]] * 2 + 1];
    },
    on(4),
    ramp(6),
    Int32Array.of(2, 2, 0, 1, 0),
    [3, 0, 4, 1],
  ],
  [
    'an empty array',
    function (v) {
      return v[this.thread.x] + v.length;
    },
    on(20),
    [],
  ],
  [
    'three dimensions',
    function (v) {
      return v[this.thread.z][this.thread.y][this.thread.x] + this.output.z;
    },
    on(3, 2, 2),
    input(ramp(12, Int16Array), [3, 2, 2]),
  ],
  [
    'a column',
    function (m) {
      return m[this.thread.y][0] + m[this.thread.y + 1][this.thread.x];
    },
    on(1, 75),
    grid(75, 1),
  ],
  [
    'a narrow output',
    function (m) {
      return m[this.thread.y][this.thread.x] * this.thread.x;
    },
    on(3, 41),
    grid(41, 3),
  ],
  [
    'a row for each cell',
    function (m) {
      let s = 0;
      for (let i = 0; i < 5; i++) s += m[this.thread.x][i];
      return s;
    },
    on(77),
    grid(77, 5),
  ],
  [
    'clamped neighbours',
    function (m) {
      let s = 0;
      for (let j = -1; j <= 1; j++)
        for (let i = -2; i <= 2; i++)
          s += m[Math.min(Math.max(this.thread.y + j, 0), 2)][Math.min(Math.max(this.thread.x + i, 0), 130)];
      return s;
    },
    on(131, 3),
    grid(3, 131),
  ],
  [
    'neighbours that wrap around',
    function (v) {
      const n = v.length,
        x = this.thread.x;
      return v[(x + n - 1) % n] * 2 + v[(x + 1) % n];
    },
    on(301),
    ramp(301),
  ],
  ...[
    [70, 11],
    [64, 8, 2],
    [19, 6],
    [200, 150],
  ].map((output) => [
    `a matrix product of ${output.join(' x ')}`,
    function (a, b) {
      let sum = this.thread.z;
      for (let i = 0; i < 21; i++) sum += (a[this.thread.y][i] % 8) * b[i][this.thread.x + 1];
      return sum;
    },
    { output },
    grid(output[1], 21),
    grid(21, output[0]),
  ]),
  [
    'array constants',
    function (v) {
      return v[this.thread.x] * this.constants.gain[this.thread.x];
    },
    { output: [3], constants: { unused: 'text', gain: [10, 100, 1000] } },
    [1, 2, 3],
  ],
  ...[
    Int8Array,
    Uint8Array,
    Uint8ClampedArray,
    Int16Array,
    Uint16Array,
    Int32Array,
    Uint32Array,
    Float32Array,
    Float64Array,
    Array,
  ].map((Type) => [
    `${Type.name} read in every pattern`,
    function (v) {
      const x = this.thread.x;
      return [
        v[x] % 512,
        (v[3 * x + 1] % 512) - (v[500 - x] % 512),
        v[(x * x) % 97] % 512,
        (v[7 * x] % 512) + (v[5] % 512),
      ];
    },
    on(70),
    Type.from({ length: 502 }, (_, index) => ((index * 37) % 251) - 100).slice(1),
  ]),
];
