'use strict';
const { MIXED, mixed, on } = require('./data');

module.exports = [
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
