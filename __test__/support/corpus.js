'use strict';
// Kernels that every engine must run as plain JavaScript does. Each entry is
// [title, kernel, settings, ...arguments]; `tolerance` and `needsDoubles` among the settings are for the test.
const { input } = require('../..');

const ramp = (length, Type = Float32Array, scale = 1) => Type.from({ length }, (_, index) => index * scale);
const grid = (height, width) => Array.from({ length: height }, (_, y) => ramp(width).map((x) => x + 100 * y));
const MIXED = [-7.5, -3, -0.5, 0, 0.25, 1, 2, 5, 9.75, 12, 100];
const on = (...output) => ({ output });
const mixed = on(MIXED.length);

const numbers = [
  [
    'division is real',
    function (v) {
      return [this.thread.x / 2, v[this.thread.x] / 4, 7 / 2];
    },
    mixed,
    MIXED,
  ],
  [
    'a whole quotient is exact',
    function () {
      const d = this.thread.x + 1;
      return [Math.floor((d * 7) / d), (d * 7) % d, (d * 49) / 49];
    },
    on(3000),
  ],
  [
    'a whole quotient of floats is exact',
    function (a, b) {
      return a[this.thread.x] / b[this.thread.x];
    },
    on(4),
    [123, 329, 9991, -50],
    [41, 47, 97, -25],
  ],
  [
    'floored and truncated quotients',
    function (n) {
      const v = this.thread.x - 20;
      return [Math.floor(v / n), Math.ceil(v / -n), (v / 3) | 0, Math.trunc(v / n)];
    },
    on(41),
    7,
  ],
  [
    'remainders keep the sign of the dividend',
    function (v) {
      const x = this.thread.x;
      return [(x - 7) % 3, v[x] % 2, v[x] % -0.75, x % (x - 2)];
    },
    mixed,
    MIXED,
  ],
  [
    'remainders of large floats are exact',
    function (a, b) {
      return a[this.thread.x] % b[this.thread.x];
    },
    on(6),
    Float32Array.of(1e30, 3e38, 16777216, -1e10, 5, Infinity),
    Float32Array.of(7, 1e-3, 0.1, 3, Infinity, 2),
  ],
  [
    'a product of integers does not wrap',
    function () {
      const n = this.thread.x + 100000;
      return n * n;
    },
    { output: [3], tolerance: 1e-6 },
  ],
  [
    'a fraction times a thread id',
    function (step) {
      return [this.thread.x * step, step * this.thread.x];
    },
    on(4),
    0.375,
  ],
  [
    'bit operators',
    function (a) {
      const v = a[this.thread.x];
      return [(v >> 3) & 255, (v << 28) >>> 24, ~v & 15, ((v ^ 0x55) | 6) % 1000];
    },
    on(5),
    Int32Array.of(0, -1, 77, -(2 ** 31), 2 ** 31 - 1),
  ],
  [
    'shift counts wrap at 32',
    function () {
      return [(1 << (this.thread.x + 30)) >> 20, (-8 >>> (this.thread.x * 11)) & 1023];
    },
    on(7),
  ],
  [
    'floats wrap to 32 bits',
    function (v) {
      return (v[this.thread.x] | 0) >> 8;
    },
    on(7),
    Float32Array.of(2 ** 31, 2 ** 32 + 512, -1.9, 1e20, NaN, Infinity, -(2 ** 31) - 256),
  ],
  [
    'a hash stays exact',
    function () {
      let h = Math.imul(this.thread.x + 1, 0x9e3779b1);
      h ^= h >>> 15;
      h = (h * 31 + 7) >>> 0;
      return h & 0xffff;
    },
    on(70),
  ],
  [
    'a congruential generator stays exact',
    function (seeds) {
      let s = seeds[this.thread.x];
      for (let i = 0; i < 20; i++) s = (s * 16807) % 2147483647;
      return s % 1000;
    },
    { output: [3], needsDoubles: true },
    [1, 2, 77],
  ],
  [
    'products past 2^53 round as in JavaScript',
    function () {
      let s = this.thread.x;
      for (let i = 0; i < 5; i++) s = (s * 1103515245 + 12345) & 0x7fffffff;
      return s % 4096;
    },
    { output: [9], needsDoubles: true },
  ],
  [
    'large whole numbers in a plain array',
    function (v) {
      return [v[this.thread.x] & 255, v[this.thread.x] >>> 24];
    },
    on(2),
    [4294967295, 16777217],
  ],
  [
    'large whole arguments',
    function (a, b) {
      return [(a + this.thread.x) & 7, a - b];
    },
    on(3),
    2 ** 30 + 5,
    2 ** 30 + 2,
  ],
  [
    'a packed word',
    function (tags, bodies) {
      const word = (tags[this.thread.x] << 24) | bodies[this.thread.x];
      return [word >> 24, word & 255];
    },
    on(3),
    [90, 33, 127],
    [70001, 5, 999999],
  ],
  [
    'a counter passes 2^24',
    function (n) {
      let count = 16777210;
      for (let i = 0; i < n; i++) count++;
      return count % 100;
    },
    on(1),
    21,
  ],
  [
    'powers of whole numbers are whole',
    function () {
      const k = this.thread.x;
      return [2 ** k, Math.pow(3, k % 13), Math.pow(-10, k % 7), Math.log2(2 ** k)];
    },
    on(24),
  ],
  [
    'logarithms and roots of powers are whole',
    function (v) {
      const p = v[this.thread.x];
      return [Math.log10(p), Math.sqrt(p * p), Math.cbrt((this.thread.x + 1) ** 3)];
    },
    on(4),
    [1, 10, 100, 1000],
  ],
  [
    'rounding',
    function (v) {
      const a = v[this.thread.x];
      return [Math.round(a), Math.floor(a), Math.ceil(a), Math.sign(a)];
    },
    on(7),
    Float32Array.of(0.5, 2.5, -2.5, -2.6, 0.49999997, -0.2, 8388609),
  ],
  [
    'NaN and infinities',
    function (v) {
      return [Math.min(v[0], 1), Math.max(1, v[0], 2), v[1] / v[2], -Infinity];
    },
    on(1),
    [NaN, 1, 0],
  ],
  [
    'NaN fails every comparison',
    function (v) {
      const a = v[0];
      return [a < 1 ? 1 : 0, !(a >= 1) ? 1 : 0, a !== a ? 1 : 0, isNaN(a) ? 1 : 0];
    },
    on(1),
    [NaN],
  ],
  [
    'constants of Math and Number',
    function () {
      return [Math.PI, Math.SQRT1_2 * Math.LN2, Number.EPSILON, Math.fround(0.1)];
    },
    { output: [1], tolerance: 1e-7 },
  ],
  [
    'subtracting a negative constant',
    function (v) {
      return v[this.thread.x] - this.constants.floor - -0.25;
    },
    { ...mixed, constants: { floor: -2.5 } },
    MIXED,
  ],
  [
    'booleans as numbers',
    function (flag) {
      const odd = this.thread.x % 2 === 1;
      return [odd + flag, odd * 3, odd === 1 ? 1 : 0, odd == 1 ? 1 : 0];
    },
    on(3),
    true,
  ],
  [
    'logical operators give an operand',
    function (v) {
      const a = v[this.thread.x];
      let unset;
      return [a || 9, a && 4, unset ?? a, !a];
    },
    mixed,
    MIXED,
  ],
  [
    'compound assignment',
    function () {
      let a = this.thread.x + 5;
      a *= 6;
      a -= 1;
      a %= 17;
      a <<= 2;
      a |= 1;
      a **= 2;
      a /= 4;
      a ||= 3;
      return a++ + ++a;
    },
    on(9),
  ],
];

const control = [
  [
    'early returns',
    function (v) {
      const a = v[this.thread.x];
      if (a < 0) return -1;
      if (a > 5) {
        if (a > 50) return 3;
        return 2;
      }
      return a;
    },
    mixed,
    MIXED,
  ],
  [
    'a return inside a loop',
    function (limits, marks) {
      for (let band = 0; band < 4; band++) {
        if (marks[this.thread.x] < limits[band]) return band;
      }
      return 99;
    },
    on(5),
    [10, 20, 40, 80],
    [35, 2, 500, 79, 10],
  ],
  [
    'loops of different lengths',
    function () {
      let n = this.thread.x + 1,
        steps = 0;
      while (n !== 1) {
        n = n % 2 === 0 ? n / 2 : 3 * n + 1;
        steps++;
      }
      return steps;
    },
    on(67),
  ],
  [
    'break and continue',
    function () {
      let sum = 0;
      for (let i = 0; i < 40; i++) {
        if (i % 3 === this.thread.x % 3) continue;
        if (i > this.thread.x) break;
        sum += i;
      }
      return sum;
    },
    on(45),
  ],
  [
    'labels',
    function () {
      let sum = 0;
      outer: for (let i = 0; i < 30; i++) {
        for (let j = 0; j < 30; j++) {
          if (j > i) continue outer;
          if (i * j > this.thread.x) break outer;
          sum += j;
        }
      }
      return sum;
    },
    on(37),
  ],
  [
    'do-while runs once',
    function () {
      let i = 0;
      do {
        i += 2;
        if (i === 4) continue;
      } while (i < this.thread.x);
      return i;
    },
    on(11),
  ],
  [
    'switch falls through',
    function () {
      let r = 0;
      switch (this.thread.x) {
        case 1:
          r += 1;
        case 2:
          r += 10;
          break;
        default:
          r += 100;
        case 4:
          r += 1000;
          break;
        case 5:
          return -1;
      }
      return r;
    },
    on(7),
  ],
  [
    'a loop runs past 1000',
    function (n) {
      let s = 0;
      for (let i = 0; i < n; i++) s += 1;
      return s;
    },
    on(2),
    5000,
  ],
  [
    'a bound read from an array',
    function (counts) {
      let s = 0;
      for (let i = 0; i < counts[this.thread.x]; i++) s += i;
      return s;
    },
    mixed,
    MIXED,
  ],
  [
    'binary search',
    function (sorted) {
      let lo = 0,
        hi = sorted.length;
      while (lo < hi) {
        const mid = (lo + hi) >> 1;
        if (sorted[mid] < this.thread.x) lo = mid + 1;
        else hi = mid;
      }
      return lo;
    },
    on(50),
    ramp(20, Int32Array, 2),
  ],
  [
    'var is function-scoped',
    function (v) {
      var fee = 1;
      if (v[this.thread.x] > 1) {
        var fee = 5,
          late = 2;
      }
      return late === undefined ? fee : fee + late;
    },
    mixed,
    MIXED,
  ],
  [
    'let is block-scoped',
    function () {
      let a = 1;
      {
        let a = 2;
        a++;
      }
      for (let a = 0; a < 3; a++);
      return a + this.thread.x;
    },
    on(2),
  ],
  [
    'a local named like a constant',
    function () {
      let gap = this.constants.gap + this.thread.x;
      gap *= 2;
      return gap - this.constants.gap;
    },
    { output: [3], constants: { gap: 7 } },
  ],
  [
    'minified logic',
    'function(t){var e=t[this.thread.x],n=!1,r=0;return e>5&&(n=!0),n||(r=-1),e%2||(r+=10),n?e+r:r}',
    on(4),
    [3, 4, 7, 8],
  ],
  [
    'a minified loop header',
    'function(t){for(var e=1,n=.5,r=0;r<3;r++)e*=t[this.thread.x],n+=e;return n}',
    on(3),
    [1, 2, 0.5],
  ],
  [
    'operands are evaluated in order',
    function () {
      let a = this.thread.x;
      const b = a + (a = 10) + a++;
      return [b, a];
    },
    on(3),
  ],
  [
    'a cell that returns nothing is 0',
    function () {
      if (this.thread.x === 1) return 5;
    },
    on(3),
  ],
];

const functions = [
  [
    'nested functions are hoisted',
    function (v) {
      return twice(v[this.thread.x]);
      function twice(a) {
        return once(a) + once(a);
      }
      function once(a) {
        return a;
      }
    },
    mixed,
    MIXED,
  ],
  [
    'closures share variables',
    function () {
      let total = 0;
      const add = (n) => {
        total += n;
      };
      for (let i = 0; i < this.thread.x; i++) add(i);
      return total;
    },
    on(9),
  ],
  [
    'functions as arguments, and defaults',
    function () {
      const apply = (f, a, b = a + 1) => f(a, b);
      return apply((a, b) => a * b, this.thread.x) + apply(Math.max, 1, 7);
    },
    on(5),
  ],
  [
    'added functions take arrays and rows',
    function (m) {
      return total(m[this.thread.x]) + total([1, 2]) + corner(m);
    },
    {
      output: [3],
      functions: [
        function total(row) {
          let s = 0;
          for (let i = 0; i < row.length; i++) s += row[i];
          return s;
        },
        function corner(m) {
          return m[1][this.thread.x];
        },
      ],
    },
    grid(3, 6),
  ],
  [
    'a function returns one of two arrays',
    function () {
      function pick(n) {
        if (n % 2) return [1, n];
        return [n, 2];
      }
      const [a, b] = pick(this.thread.x);
      return a * 10 + b;
    },
    on(5),
  ],
  [
    'names that GLSL reserves',
    function (float, gl_Position) {
      const vec3 = 2,
        main = 3,
        a__b = 4,
        $ = 5,
        é = 6;
      return float + gl_Position + vec3 + main + a__b + $ + é;
    },
    on(1),
    1,
    2,
  ],
];

const arrays = [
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

module.exports = [...numbers, ...control, ...functions, ...arrays, ...require('./corpus-structures')];
