'use strict';
// What the CPU engine does for reads near the cell's own place: margins, rows that share reads, and interleaved bytes.
const { input } = require('..');
const { onEngines } = require('./support/engines');
const { difference, evaluate, flat, randomSource } = require('./support/oracle');

const ON_CPU = ['cpu', 'cpu-f64'];
const kernelText = (body) => `function (a, n) { const { x, y } = this.thread, { x: w, y: h } = this.output; ${body} }`;

function digits(Type, length, limit = 100) {
  const random = randomSource(length);
  return Type.from({ length }, () => Math.floor(limit * random()));
}

onEngines(
  'stencils are right at every edge, at sizes that steps do not divide',
  (t, gpu) => {
    const stencils = [
      'return a[y - 1][x] + a[y + 1][x] + 3 * a[y][x - 1] - a[y][x + 1];',
      'return a[Math.max(y - 1, 0)][Math.max(x - n, 0)] - a[Math.min(y + 2, h - 1)][Math.min(x + n, w - 1)];',
      'return a[(y + 1) % h][(x + n) % w] - a[(y + h - 1) % h][(x + w - 1) % w];',
      'return a[2 * y][x] - a[2 * y + 1][2 * x] + a[2 * y + 2][x + 70];',
      // The cells at which the interior body gives up move from row to row.
      'return a[y][x - y] + a[y + 1][x + y];',
    ];
    for (const source of stencils.map(kernelText)) {
      for (const output of [
        [17, 3],
        [129, 7],
        [256, 8],
        [301, 45],
      ]) {
        const [kernel, grid] = [
          gpu.createKernel(source, { output }),
          input(digits(Float32Array, output[0] * output[1]), output),
        ];
        for (const n of [1, 40, 0])
          t.is(
            difference(flat(kernel(grid, n)), evaluate(source, { output }, [grid, n])),
            undefined,
            `${source} ${output}`,
          );
      }
    }
  },
  ON_CPU,
);

onEngines(
  'interleaved channels of any short type are read apart, up to the last element',
  (t, gpu) => {
    for (const Type of [Uint8Array, Int8Array, Uint16Array, Int16Array]) {
      for (const stride of [2, 3, 4, 6, 9]) {
        const source = kernelText(
          `let s = 0; for (let c = 0; c < ${stride}; c++) s += (c + 1) * a[${stride} * x + c]; return s;`,
        );
        const [output, values] = [[192], digits(Type, 192 * stride, 65536)];
        const result = gpu.createKernel(source, { output })(values, 0);
        t.is(
          difference(flat(result), evaluate(source, { output }, [values, 0])),
          undefined,
          `${Type.name} by ${stride}`,
        );
      }
    }
  },
  ON_CPU,
);

onEngines(
  'division by a constant rounds as division does, for tiny numbers too',
  (t, gpu) => {
    const specials = [0, -0, 1e-45, -3e-39, 1.1e-38, 3e38, Infinity, -Infinity, NaN];
    const values = digits(Float32Array, 4096, 2 ** 24).map((value, index) => value * 2 ** ((index >> 4) - 160));
    specials.forEach((special, index) => (values[3000 + 100 * index] = special));
    for (const divisor of [3, 12, 255, 1000]) {
      const kernel = gpu.createKernel(kernelText(`return a[x] / ${divisor};`), { output: [4096] });
      t.deepEqual(flat(kernel(values, 0)), flat(values.map((value) => value / divisor)));
    }
  },
  ['cpu'],
);
