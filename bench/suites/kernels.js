'use strict';
// Ordinary gpu.js programs. ../peers/kernels.ispc has the same arithmetic for eight of them.
const { floats } = require('../data');
const { rowsOf, evaluateCell, assertCells, singleCall } = require('./jobs');

function matmul(a, b) {
  let sum = 0;
  for (let i = 0; i < this.constants.n; i++) sum += a[this.thread.y][i] * b[i][this.thread.x];
  return sum;
}

module.exports = {
  matmul(lib, gpu) {
    const n = 512,
      a = floats(n * n, 1),
      b = floats(n * n, 2);
    return singleCall(
      gpu,
      matmul,
      { output: [n, n], constants: { n } },
      {
        args: [lib.input(a, [n, n]), lib.input(b, [n, n])],
        perturb: () => {
          a[0] += 1;
        },
      },
    );
  },

  'matmul-plain-arrays'(lib, gpu) {
    const n = 512,
      [a, b] = [1, 2].map((seed) => rowsOf(floats(n * n, seed), n).map((row) => Array.from(row)));
    return singleCall(
      gpu,
      matmul,
      { output: [n, n], constants: { n } },
      {
        args: [a, b],
        perturb: () => {
          a[0][0] += 1;
        },
      },
    );
  },

  mandelbrot(lib, gpu) {
    return singleCall(
      gpu,
      function (step) {
        const cr = this.thread.x * step - 2,
          ci = this.thread.y * step - 1.5;
        let zr = 0,
          zi = 0,
          count = 0;
        for (let i = 0; i < 256; i++) {
          if (zr * zr + zi * zi > 4) break;
          const next = zr * zr - zi * zi + cr;
          zi = 2 * zr * zi + ci;
          zr = next;
          count++;
        }
        return count;
      },
      { output: [1024, 1024] },
      { args: [3 / 1024], outliers: 0.02 },
    );
  },

  blur(lib, gpu) {
    const n = 2048,
      image = floats(n * n, 3),
      weights = floats(25, 4);
    return singleCall(
      gpu,
      function (image, weights) {
        let sum = 0;
        for (let j = 0; j < 5; j++) {
          for (let i = 0; i < 5; i++) {
            const y = Math.min(Math.max(this.thread.y + j - 2, 0), this.constants.last);
            const x = Math.min(Math.max(this.thread.x + i - 2, 0), this.constants.last);
            sum += image[y][x] * weights[j * 5 + i];
          }
        }
        return sum;
      },
      { output: [n, n], constants: { last: n - 1 } },
      {
        args: [lib.input(image, [n, n]), weights],
        perturb: () => {
          image[0] += 1;
        },
      },
    );
  },

  nbody(lib, gpu) {
    const n = 8192,
      args = [5, 6, 7].map((seed) => floats(n, seed));
    return singleCall(
      gpu,
      function (px, py, pz) {
        let ax = 0,
          ay = 0,
          az = 0;
        for (let j = 0; j < this.constants.n; j++) {
          const dx = px[j] - px[this.thread.x],
            dy = py[j] - py[this.thread.x],
            dz = pz[j] - pz[this.thread.x];
          const d2 = dx * dx + dy * dy + dz * dz + 0.01;
          const f = 0.001 / (d2 * Math.sqrt(d2));
          ax += dx * f;
          ay += dy * f;
          az += dz * f;
        }
        return [ax, ay, az];
      },
      { output: [n], constants: { n } },
      {
        args,
        perturb: () => {
          args[0][0] += 0.05;
        },
      },
    );
  },

  'black-scholes'(lib, gpu) {
    const n = 1 << 21,
      args = [floats(n, 8, 5, 30), floats(n, 9, 1, 100), floats(n, 10, 0.25, 10)];
    return singleCall(
      gpu,
      function (spot, strike, years) {
        function cdf(d) {
          const k = 1 / (1 + 0.2316419 * Math.abs(d));
          const tail =
            0.39894228 *
            Math.exp(-0.5 * d * d) *
            k *
            (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))));
          if (d > 0) return 1 - tail;
          return tail;
        }
        const s = spot[this.thread.x],
          x = strike[this.thread.x],
          t = years[this.thread.x];
        const spread = 0.3 * Math.sqrt(t);
        const d1 = (Math.log(s / x) + 0.065 * t) / spread;
        return s * cdf(d1) - x * Math.exp(-0.02 * t) * cdf(d1 - spread);
      },
      { output: [n] },
      {
        args,
        perturb: () => {
          args[0][0] += 20;
        },
      },
    );
  },

  saxpy(lib, gpu) {
    const n = 1 << 22,
      x = floats(n, 11),
      y = floats(n, 12);
    return singleCall(
      gpu,
      function (a, x, y) {
        return a * x[this.thread.x] + y[this.thread.x];
      },
      { output: [n] },
      {
        args: [2.5, x, y],
        perturb: () => {
          x[0] += 1;
        },
      },
    );
  },

  'heat-100-steps'(lib, gpu) {
    const n = 512,
      steps = 100,
      start = floats(n * n, 13);
    function relax(u) {
      const x = this.thread.x,
        y = this.thread.y;
      if (x === 0 || y === 0 || x === this.constants.last || y === this.constants.last) return u[y][x];
      return 0.25 * (u[y][x - 1] + u[y][x + 1] + u[y - 1][x] + u[y + 1][x]);
    }
    const settings = { output: [n, n], constants: { last: n - 1 } };
    const [first, ...pair] = [0, 1, 2].map(() => gpu.createKernel(relax, { ...settings, pipeline: true }));
    return {
      perturb: () => {
        start[0] += 1;
      },
      async call() {
        let u = await first(lib.input(start, [n, n]));
        for (let s = 1; s < steps; s++) u = await pair[s % 2](u);
        return u.toArray ? u.toArray() : u;
      },
      check(result) {
        let u = rowsOf(start, n);
        for (let s = 0; s < steps; s++) {
          const args = [u];
          u = u.map((row, y) => row.map((_, x) => evaluateCell(relax, settings, args, x, y)));
        }
        assertCells(
          settings,
          (x, y) => result[y][x],
          (x, y) => u[y][x],
        );
      },
    };
  },

  'raymarch-720p'(lib, gpu) {
    function frame(time) {
      function scene(x, y, z, time) {
        const ball = Math.sqrt(x * x + y * y + (z - 4) * (z - 4)) - 1;
        return Math.min(ball, y + 1.2 + 0.1 * Math.sin(2 * x + time));
      }
      const u = (this.thread.x - 640) / 720,
        v = (this.thread.y - 360) / 720;
      const scale = 1 / Math.sqrt(u * u + v * v + 1);
      let t = 0;
      for (let i = 0; i < 48; i++) {
        const d = scene(u * scale * t, v * scale * t, scale * t, time);
        if (d < 0.002 || t > 20) break;
        t += d;
      }
      const shade = Math.exp(-0.15 * t);
      this.color(shade, 0.8 * shade, 1 - shade, 1);
    }
    const settings = { output: [1280, 720], graphical: true };
    const kernel = gpu.createKernel(frame, settings);
    let time = 0;
    return {
      perturb: () => {
        time += 0.5;
      },
      async call() {
        await kernel(time);
        return kernel.getPixels();
      },
      check(pixels) {
        const at = (x, y) => 4 * ((719 - y) * 1280 + x);
        assertCells(
          settings,
          (x, y) => Array.from(pixels.subarray(at(x, y), at(x, y) + 4), (c) => c / 255),
          (x, y) => evaluateCell(frame, settings, [time], x, y),
          { tolerance: 0.01, outliers: 0.02 },
        );
      },
    };
  },

  'small-calls-x1000'(lib, gpu) {
    const a = floats(64, 14);
    const one = singleCall(
      gpu,
      function (a) {
        return a[this.thread.x] * 2;
      },
      { output: [64] },
      {
        args: [a],
        perturb: () => {
          a[0] += 1;
        },
      },
    );
    return {
      ...one,
      async call() {
        let result;
        for (let i = 0; i < 1000; i++) {
          result = one.call();
          if (result.then) result = await result;
        }
        return result;
      },
    };
  },
};
