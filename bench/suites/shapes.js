'use strict';
// Kernels whose reads or sizes are awkward for SIMD lanes.
const { floats } = require('../data');
const { singleCall } = require('./jobs');

const oneKernel = (describe) => (lib, gpu) => {
  const { kernel, settings, args } = describe(lib);
  return singleCall(gpu, kernel, settings, { args });
};

module.exports = {
  'row-per-cell': oneKernel(({ input }) => ({
    kernel(m, v) {
      let sum = 0;
      for (let i = 0; i < 1000; i++) sum += m[this.thread.x][i] * v[i];
      return sum;
    },
    settings: { output: [4000] },
    args: [input(floats(4e6, 15), [1000, 4000]), floats(1000, 16)],
  })),

  'interleaved-records': oneKernel(() => ({
    kernel(points) {
      let squared = 0;
      for (let k = 0; k < 3; k++) squared += points[this.thread.x * 3 + k] ** 2;
      return Math.sqrt(squared);
    },
    settings: { output: [1 << 21] },
    args: [floats(3 << 21, 17)],
  })),

  'wrap-around-life': oneKernel(({ input }) => ({
    kernel(cells, size) {
      const { x, y } = this.thread;
      let alive = 0;
      for (let dy = -1; dy <= 1; dy++) {
        for (let dx = -1; dx <= 1; dx++) alive += cells[(y + dy + size) % size][(x + dx + size) % size];
      }
      return alive === 3 || (alive === 4 && cells[y][x] === 1) ? 1 : 0;
    },
    settings: { output: [1500, 1500] },
    args: [input(Uint8Array.from(floats(1500 * 1500, 18, 0, 2)), [1500, 1500]), 1500],
  })),

  'computed-gather': oneKernel(() => ({
    kernel(table, positions) {
      const position = positions[this.thread.x] * 4094;
      const below = Math.floor(position);
      return table[below] + (table[below + 1] - table[below]) * (position - below);
    },
    settings: { output: [1 << 21] },
    args: [floats(4096, 19), floats(1 << 21, 20)],
  })),

  'fourier-transform': oneKernel(() => ({
    kernel(signal, n) {
      let re = 0,
        im = 0;
      for (let t = 0; t < n; t++) {
        const angle = (2 * Math.PI * ((this.thread.x * t) % n)) / n;
        re += signal[t] * Math.cos(angle);
        im -= signal[t] * Math.sin(angle);
      }
      return [re, im];
    },
    settings: { output: [3000] },
    args: [floats(3000, 21, -1, 1), 3000],
  })),

  'bounds-as-arguments': oneKernel(() => ({
    kernel(signal, taps, radius) {
      let sum = 0;
      for (let i = this.thread.x - radius; i <= this.thread.x + radius; i++) {
        if (i >= 0 && i < signal.length) sum += signal[i] * taps[i - this.thread.x + radius];
      }
      return sum;
    },
    settings: { output: [1_000_003] },
    args: [floats(1_000_003, 22), floats(61, 23), 30],
  })),

  'narrow-output': oneKernel(({ input }) => ({
    kernel(points, transform) {
      let sum = 0;
      for (let k = 0; k < 3; k++) sum += points[this.thread.y][k] * transform[k][this.thread.x];
      return sum;
    },
    settings: { output: [3, 500_001], pipeline: true },
    args: [input(floats(1_500_003, 24), [3, 500_001]), input(floats(9, 25), [3, 3])],
  })),

  'odd-sized-3d': oneKernel(({ input }) => ({
    kernel(v) {
      const { x, y, z } = this.thread;
      return x === 0 || x === 44 ? 0 : v[z][y][x + 1] - v[z][y][x - 1];
    },
    settings: { output: [45, 211, 203], pipeline: true },
    args: [input(floats(45 * 211 * 203, 26), [45, 211, 203])],
  })),
};
