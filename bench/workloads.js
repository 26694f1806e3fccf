'use strict';
// Ordinary kernels. Each workload gives `{ kernel, settings, args }`, and may add `steps` (the result
// is fed back that often), `calls` (timed together) and `outliers` (the share of cells that a
// chaotic kernel may get differently in float32).
const { input } = require('..');
const { floats } = require('./data');

const square = (size, seed) => input(floats(size * size, seed), [size, size]);

function product(a, b) {
  let sum = 0;
  for (let i = 0; i < this.constants.n; i++) sum += a[this.thread.y][i] * b[i][this.thread.x];
  return sum;
}

module.exports = {
  matmul: () => ({
    kernel: product,
    settings: { output: [512, 512], constants: { n: 512 } },
    args: [square(512, 1), square(512, 2)],
  }),

  'matmul-plain-arrays': () => ({
    ...module.exports.matmul(),
    args: [1, 2].map((seed) =>
      square(512, seed)
        .toArray()
        .map((row) => Array.from(row)),
    ),
  }),

  mandelbrot: () => ({
    kernel(step) {
      const [cr, ci] = [this.thread.x * step - 2, this.thread.y * step - 1.5];
      let zr = 0,
        zi = 0,
        count = 0;
      for (; count < 256 && zr * zr + zi * zi <= 4; count++) {
        const next = zr * zr - zi * zi + cr;
        zi = 2 * zr * zi + ci;
        zr = next;
      }
      return count;
    },
    settings: { output: [1024, 1024] },
    args: [3 / 1024],
    outliers: 0.02,
  }),

  blur: () => ({
    kernel(image, weights) {
      const clamp = (position) => Math.min(Math.max(position, 0), this.constants.last);
      let sum = 0;
      for (let j = 0; j < 5; j++) {
        for (let i = 0; i < 5; i++)
          sum += image[clamp(this.thread.y + j - 2)][clamp(this.thread.x + i - 2)] * weights[j * 5 + i];
      }
      return sum;
    },
    settings: { output: [2048, 2048], constants: { last: 2047 } },
    args: [square(2048, 3), floats(25, 4)],
  }),

  nbody: () => ({
    kernel(px, py, pz) {
      const own = this.thread.x;
      let ax = 0,
        ay = 0,
        az = 0;
      for (let j = 0; j < px.length; j++) {
        const dx = px[j] - px[own],
          dy = py[j] - py[own],
          dz = pz[j] - pz[own];
        const squared = dx * dx + dy * dy + dz * dz + 0.01;
        const pull = 0.001 / (squared * Math.sqrt(squared));
        ax += dx * pull;
        ay += dy * pull;
        az += dz * pull;
      }
      return [ax, ay, az];
    },
    settings: { output: [8192] },
    args: [5, 6, 7].map((seed) => floats(8192, seed)),
  }),

  'black-scholes': () => ({
    kernel(spot, strike, years) {
      function cdf(d) {
        const k = 1 / (1 + 0.2316419 * Math.abs(d));
        const series = k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))));
        const tail = 0.39894228 * Math.exp(-0.5 * d * d) * series;
        return d > 0 ? 1 - tail : tail;
      }
      const s = spot[this.thread.x],
        x = strike[this.thread.x],
        t = years[this.thread.x];
      const spread = 0.3 * Math.sqrt(t);
      const d1 = (Math.log(s / x) + 0.065 * t) / spread;
      return s * cdf(d1) - x * Math.exp(-0.02 * t) * cdf(d1 - spread);
    },
    settings: { output: [1 << 21] },
    args: [floats(1 << 21, 8, 5, 30), floats(1 << 21, 9, 1, 100), floats(1 << 21, 10, 0.25, 10)],
  }),

  saxpy: () => ({
    kernel(a, x, y) {
      return a * x[this.thread.x] + y[this.thread.x];
    },
    settings: { output: [1 << 22] },
    args: [2.5, floats(1 << 22, 11), floats(1 << 22, 12)],
  }),

  'heat-100-steps': () => ({
    kernel(u) {
      const { x, y } = this.thread;
      if (x === 0 || y === 0 || x === 511 || y === 511) return u[y][x];
      return 0.25 * (u[y][x - 1] + u[y][x + 1] + u[y - 1][x] + u[y + 1][x]);
    },
    settings: { output: [512, 512], pipeline: true },
    args: [square(512, 13)],
    steps: 100,
  }),

  raymarch: () => ({
    kernel(time) {
      const scene = (x, y, z) =>
        Math.min(Math.sqrt(x * x + y * y + (z - 4) ** 2) - 1, y + 1.2 + 0.1 * Math.sin(2 * x + time));
      const u = (this.thread.x - 640) / 720,
        v = (this.thread.y - 360) / 720;
      const scale = 1 / Math.sqrt(u * u + v * v + 1);
      let t = 0;
      for (let i = 0; i < 48; i++) {
        const distance = scene(u * scale * t, v * scale * t, scale * t);
        if (distance < 0.002 || t > 20) break;
        t += distance;
      }
      return Math.exp(-0.15 * t);
    },
    settings: { output: [1280, 720] },
    args: [0.5],
    outliers: 0.02,
  }),

  'small-calls-x1000': () => ({
    kernel(a) {
      return a[this.thread.x] * 2;
    },
    settings: { output: [64] },
    args: [floats(64, 14)],
    calls: 1000,
  }),

  'row-per-cell': () => ({
    kernel(m, v) {
      let sum = 0;
      for (let i = 0; i < 1000; i++) sum += m[this.thread.x][i] * v[i];
      return sum;
    },
    settings: { output: [4000] },
    args: [input(floats(4e6, 15), [1000, 4000]), floats(1000, 16)],
  }),

  'interleaved-records': () => ({
    kernel(points) {
      let squared = 0;
      for (let k = 0; k < 3; k++) squared += points[this.thread.x * 3 + k] ** 2;
      return Math.sqrt(squared);
    },
    settings: { output: [1 << 21] },
    args: [floats(3 << 21, 17)],
  }),

  'wrap-around-life': () => ({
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
  }),

  'computed-gather': () => ({
    kernel(table, positions) {
      const position = positions[this.thread.x] * 4094;
      const below = Math.floor(position);
      return table[below] + (table[below + 1] - table[below]) * (position - below);
    },
    settings: { output: [1 << 21] },
    args: [floats(4096, 19), floats(1 << 21, 20)],
  }),

  'fourier-transform': () => ({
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
  }),

  'bounds-as-arguments': () => ({
    kernel(signal, taps, radius) {
      let sum = 0;
      for (let i = this.thread.x - radius; i <= this.thread.x + radius; i++) {
        if (i >= 0 && i < signal.length) sum += signal[i] * taps[i - this.thread.x + radius];
      }
      return sum;
    },
    settings: { output: [1_000_003] },
    args: [floats(1_000_003, 22), floats(61, 23), 30],
  }),

  'narrow-output': () => ({
    kernel(points, transform) {
      let sum = 0;
      for (let k = 0; k < 3; k++) sum += points[this.thread.y][k] * transform[k][this.thread.x];
      return sum;
    },
    settings: { output: [3, 500_001], pipeline: true },
    args: [input(floats(1_500_003, 24), [3, 500_001]), square(3, 25)],
  }),

  'odd-sized-3d': () => ({
    kernel(v) {
      const { x, y, z } = this.thread;
      return x === 0 || x === 44 ? 0 : v[z][y][x + 1] - v[z][y][x - 1];
    },
    settings: { output: [45, 211, 203], pipeline: true },
    args: [input(floats(45 * 211 * 203, 26), [45, 211, 203])],
  }),
};
