'use strict';
// Whole programs as a user would write them, with no tiling or fusing by hand. ../peers/programs.py has the
// same ones for Halide, XLA and NumPy.
const { floats } = require('../data');
const { rowsOf, assertCells, singleCall, manyCalls, evaluateCell } = require('./jobs');

module.exports = {
  'gemm-1024'(lib, gpu) {
    const n = 1024,
      a = floats(n * n, 1),
      b = floats(n * n, 2);
    return singleCall(
      gpu,
      function (a, b) {
        let sum = 0;
        for (let i = 0; i < this.constants.n; i++) sum += a[this.thread.y][i] * b[i][this.thread.x];
        return sum;
      },
      { output: [n, n], constants: { n } },
      {
        args: [lib.input(a, [n, n]), lib.input(b, [n, n])],
        perturb: () => {
          a[0] += 1;
        },
      },
    );
  },

  'embeddings-64-queries'(lib, gpu) {
    const queries = floats(64 * 384, 3),
      documents = floats(20000 * 384, 4);
    return singleCall(
      gpu,
      function (queries, documents) {
        let sum = 0;
        for (let i = 0; i < 384; i++) sum += queries[this.thread.y][i] * documents[this.thread.x][i];
        return sum;
      },
      { output: [20000, 64] },
      {
        args: [lib.input(queries, [384, 64]), lib.input(documents, [384, 20000])],
        perturb: () => {
          documents[0] += 1;
        },
      },
    );
  },

  'embeddings-1-query'(lib, gpu) {
    const query = floats(384, 5),
      documents = floats(50000 * 384, 6);
    return singleCall(
      gpu,
      function (query, documents) {
        let sum = 0;
        for (let i = 0; i < 384; i++) sum += query[i] * documents[this.thread.x][i];
        return sum;
      },
      { output: [50000] },
      {
        args: [query, lib.input(documents, [384, 50000])],
        perturb: () => {
          documents[0] += 1;
        },
      },
    );
  },

  'convolution-layer'(lib, gpu) {
    const image = floats(64 * 114 * 114, 7, -1, 1),
      weights = floats(64 * 64 * 9, 8, -1, 1);
    return singleCall(
      gpu,
      function (image, weights) {
        const { x, y, z } = this.thread;
        let sum = 0;
        for (let c = 0; c < 64; c++) {
          for (let j = 0; j < 3; j++) {
            for (let i = 0; i < 3; i++) sum += image[c][y + j][x + i] * weights[((z * 64 + c) * 3 + j) * 3 + i];
          }
        }
        return Math.max(sum, 0);
      },
      { output: [112, 112, 64] },
      {
        args: [lib.input(image, [114, 114, 64]), weights],
        perturb: () => {
          image[0] += 1;
        },
      },
    );
  },

  'harris-corners'(lib, gpu, width = 2560, height = 1536) {
    const image = floats(width * height, 9);
    return manyCalls(
      gpu,
      [width - 4, height - 4],
      (kernel) => {
        const [slopes, sums] = [
          [width - 2, height - 2],
          [width - 4, height - 4],
        ];
        const slopeX = kernel(slopes, function (g) {
          const { x, y } = this.thread;
          return (g[y][x + 2] - g[y][x] + 2 * (g[y + 1][x + 2] - g[y + 1][x]) + g[y + 2][x + 2] - g[y + 2][x]) / 12;
        });
        const slopeY = kernel(slopes, function (g) {
          const { x, y } = this.thread;
          return (g[y + 2][x] - g[y][x] + 2 * (g[y + 2][x + 1] - g[y][x + 1]) + g[y + 2][x + 2] - g[y][x + 2]) / 12;
        });
        const times = kernel(slopes, function (a, b) {
          return a[this.thread.y][this.thread.x] * b[this.thread.y][this.thread.x];
        });
        const box = kernel(sums, function (a) {
          let sum = 0;
          for (let j = 0; j < 3; j++) for (let i = 0; i < 3; i++) sum += a[this.thread.y + j][this.thread.x + i];
          return sum;
        });
        const response = kernel(sums, function (xx, yy, xy) {
          const { x, y } = this.thread,
            trace = xx[y][x] + yy[y][x];
          return 1000 * (xx[y][x] * yy[y][x] - xy[y][x] * xy[y][x] - 0.04 * trace * trace);
        });
        return (g) => {
          const dx = slopeX(g),
            dy = slopeY(g);
          return response(box(times(dx, dx)), box(times(dy, dy)), box(times(dx, dy)));
        };
      },
      {
        args: [lib.input(image, [width, height])],
        perturb: () => {
          image[0] = 1 - image[0];
        },
      },
    );
  },

  'unsharp-mask'(lib, gpu) {
    const [width, height] = [2560, 1536],
      image = floats(width * height, 10);
    const weights = Float32Array.of(0.036, 0.111, 0.217, 0.272, 0.217, 0.111, 0.036);
    return manyCalls(
      gpu,
      [width, height],
      (kernel) => {
        const blurY = kernel([width, height], function (a, weights) {
          let sum = 0;
          for (let j = 0; j < 7; j++)
            sum += weights[j] * a[Math.min(Math.max(this.thread.y + j - 3, 0), this.output.y - 1)][this.thread.x];
          return sum;
        });
        const blurX = kernel([width, height], function (a, weights) {
          let sum = 0;
          for (let i = 0; i < 7; i++)
            sum += weights[i] * a[this.thread.y][Math.min(Math.max(this.thread.x + i - 3, 0), this.output.x - 1)];
          return sum;
        });
        const sharpen = kernel([width, height], function (a, blurred) {
          const { x, y } = this.thread;
          return Math.min(Math.max(2 * a[y][x] - blurred[y][x], 0), 1);
        });
        return (a, weights) => sharpen(a, blurX(blurY(a, weights), weights));
      },
      {
        args: [lib.input(image, [width, height]), weights],
        perturb: () => {
          image[0] = 1 - image[0];
        },
      },
    );
  },

  'softmax-rows'(lib, gpu) {
    const [width, height] = [1024, 4096],
      scores = floats(width * height, 11, -5, 5);
    return manyCalls(
      gpu,
      [width, height],
      (kernel) => {
        const largest = kernel([height], function (a) {
          let most = -Infinity;
          for (let i = 0; i < 1024; i++) most = Math.max(most, a[this.thread.x][i]);
          return most;
        });
        const exponential = kernel([width, height], function (a, most) {
          return Math.exp(a[this.thread.y][this.thread.x] - most[this.thread.y]);
        });
        const total = kernel([height], function (a) {
          let sum = 0;
          for (let i = 0; i < 1024; i++) sum += a[this.thread.x][i];
          return sum;
        });
        const share = kernel([width, height], function (a, sums) {
          return (1000 * a[this.thread.y][this.thread.x]) / sums[this.thread.y];
        });
        return (a) => {
          const powers = exponential(a, largest(a));
          return share(powers, total(powers));
        };
      },
      {
        args: [lib.input(scores, [width, height])],
        perturb: () => {
          scores[0] = 1 - scores[0];
        },
      },
    );
  },

  'layer-norm-in-one-kernel'(lib, gpu) {
    const [width, height] = [768, 2048],
      values = floats(width * height, 16, -1, 1);
    return singleCall(
      gpu,
      function (a) {
        const row = a[this.thread.y];
        let mean = 0,
          spread = 0;
        for (const value of row) mean += value / row.length;
        for (const value of row) spread += (value - mean) ** 2 / row.length;
        return (row[this.thread.x] - mean) / Math.sqrt(spread + 1e-5);
      },
      { output: [width, height] },
      {
        args: [lib.input(values, [width, height])],
        perturb: () => {
          values[0] = -values[0];
        },
      },
    );
  },

  'halve-rgb-photo'(lib, gpu) {
    const [width, height] = [4002, 3002],
      data = Uint8Array.from(floats(3 * width * height, 17, 0, 256));
    const output = [2000, 1500],
      weights = [-0.0625, 0.5625, 0.5625, -0.0625];
    function halve(photo, weights) {
      const sum = [0, 0, 0];
      for (let j = 0; j < 4; j++) {
        for (let i = 0; i < 4; i++) {
          const pixel = photo[2 * this.thread.y + j][2 * this.thread.x + i];
          for (let c = 0; c < 3; c++) sum[c] += weights[j] * weights[i] * pixel[c];
        }
      }
      this.color(sum[0], sum[1], sum[2]);
    }
    const kernel = gpu.createKernel(halve, { output, graphical: true });
    const lazy = (at) => new Proxy({}, { get: (_, index) => at(Number(index)) });
    const photo = lazy((y) => lazy((x) => lazy((c) => data[3 * ((height - 1 - y) * width + x) + c] / 255)));
    return {
      perturb: () => {
        data[3 * width * (height - 2) + 3] ^= 128;
      },
      call: () => (kernel({ width, height, channels: 3, data }, weights), kernel.getPixels()),
      check: (pixels) =>
        assertCells(
          { output },
          (x, y) => Array.from(pixels.subarray(4 * ((1499 - y) * 2000 + x)).subarray(0, 3), (byte) => byte / 255),
          (x, y) => evaluateCell(halve, {}, [photo, weights], x, y).map((channel) => Math.min(Math.max(channel, 0), 1)),
          { tolerance: 0.005 },
        ),
    };
  },

  'five-small-steps'(lib, gpu) {
    const n = 1 << 23,
      a = floats(n, 12),
      b = floats(n, 13);
    return manyCalls(
      gpu,
      [n],
      (kernel) => {
        const add = kernel([n], function (a, b) {
          return a[this.thread.x] + b[this.thread.x];
        });
        const times = kernel([n], function (a, b) {
          return a[this.thread.x] * b[this.thread.x];
        });
        const root = kernel([n], function (a) {
          return Math.sqrt(a[this.thread.x]);
        });
        return (a, b) => add(root(add(times(a, a), times(b, b))), a);
      },
      {
        args: [a, b],
        perturb: () => {
          a[0] += 1;
        },
      },
    );
  },

  'heat-2048-16-steps'(lib, gpu) {
    const n = 2048,
      plate = floats(n * n, 14);
    return manyCalls(
      gpu,
      [n, n],
      (kernel) => {
        const step = kernel([n, n], function (t) {
          const { x, y } = this.thread,
            last = this.output.x - 1;
          return (
            0.2 *
            (t[y][x] +
              t[y][Math.max(x - 1, 0)] +
              t[y][Math.min(x + 1, last)] +
              t[Math.max(y - 1, 0)][x] +
              t[Math.min(y + 1, last)][x])
          );
        });
        return (t) => {
          for (let i = 0; i < 16; i++) t = step(t);
          return t;
        };
      },
      {
        args: [lib.input(plate, [n, n])],
        perturb: () => {
          plate[0] += 1;
        },
        samples: 40,
      },
    );
  },

  'shortest-paths'(lib, gpu) {
    const n = 512,
      lengths = floats(n * n, 15, 1, 100);
    const relax = gpu.createKernel(
      function (d, k) {
        const { x, y } = this.thread;
        return Math.min(d[y][x], d[y][k] + d[k][x]);
      },
      { output: [n, n] },
    );
    const solve = gpu.createPipeline(function (d) {
      for (let k = 0; k < 512; k++) d = relax(d, k);
      return d;
    });
    return {
      perturb: () => {
        lengths[1] *= 0.99;
      },
      call: () => solve.run(lib.input(lengths, [n, n])),
      check(result) {
        const d = rowsOf(lengths.slice(), n);
        for (let k = 0; k < n; k++)
          for (const row of d) for (let x = 0; x < n; x++) row[x] = Math.min(row[x], row[k] + d[k][x]);
        assertCells(
          { output: [n, n] },
          (x, y) => result[y][x],
          (x, y) => d[y][x],
        );
      },
    };
  },
};
