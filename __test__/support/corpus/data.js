'use strict';
const ramp = (length, Type = Float32Array, scale = 1) => Type.from({ length }, (_, index) => index * scale);
const grid = (height, width) => Array.from({ length: height }, (_, y) => ramp(width).map((x) => x + 100 * y));
const MIXED = [-7.5, -3, -0.5, 0, 0.25, 1, 2, 5, 9.75, 12, 100];
const on = (...output) => ({ output });
const mixed = on(MIXED.length);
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

module.exports = { EDGES, MIXED, ROWS, grid, lines, mixed, on, ramp, scrambled };
