'use strict';
// Random pipelines. Each must give, to the bit, what its kernels give when they are called one by one.
// The arrays are small, so the devices should have a cache of `SMALL_CACHE`. The steps then get the schedules of large ones.
const { input } = require('../..');
const { randomSource } = require('./oracle');

const SMALL_CACHE = 32 << 10;
const GRIDS = [
  [131, 301],
  [128, 512],
  [35, 1500],
  [521, 203],
  [7, 5003],
];
const LISTS = [[50021], [65536]];
const BLOCKS = [[37, 5, 260]];

// A step takes two arrays and a number. Its output has the size of the first array, unless a function gives another.
const ON_GRIDS = [
  ['return a[y][x] * 0.75 + b[y][x] * n;'],
  ['return a[y][x] * b[y][x];'],
  ['return a[y][x] / 12 - b[y][x];'],
  ['return Math.sin(a[y][x]) - b[y][x];'],
  ['return a[y][x] > 0.5 ? Math.sqrt(a[y][x]) : x + y;'],
  ['return a[y][x] + Math.random();'],
  ['return a[y - 1][x] + a[y + 1][x + 1] - b[y][x - 1];'],
  ['return a[y][Math.max(x - 1, 0)] + a[y][Math.min(x + n, this.output.x - 1)] - a[Math.max(y - 1, 0)][x];'],
  ['return a[Math.max(y - n, 0)][x] - b[Math.min(y + 2, this.output.y - 1)][x];'],
  ['return a[y > 0 ? y - 1 : y][x] * 0.5 + b[y + n][x];'],
  ['const { x: w, y: h } = this.output; return a[(y + 1) % h][x] - a[(y + h - n) % h][(x + w - 1) % w];'],
  ['if (x === 0 || y === 0) return b[y][x]; return 0.5 * (a[y - 1][x] + a[y][x - 1]);'],
  ['let s = 0; for (let j = -n; j <= n; j++) s += a[y + j][x]; return s / 8;'],
  ['let s = 0; for (let j = 0; j < 3; j++) s += a[y + j][x + 2 - j]; return s - b[y][x];', (w, h) => [w - 2, h - 2]],
  ['let s = 0; for (const value of a[y]) s += value; return b[y][x] - s / 1000;'],
  ['const t = [0, 0, 0]; for (let j = 0; j < 3; j++) t[(j + x) % 3] = a[y + j][x]; return t[0] - t[2];'],
  ['return a[y][x] > 0.5 ? b[y + 3][x] : a[y - 2][x];'],
  ['return a[y + (Math.floor(b[y][x] * 100) & 3)][x];'],
  ['return a[this.output.y - 1 - y][x] + b[this.output.y - 1 - y][this.output.x - 1 - x];'],
  ['return a[2 * y][x] + a[2 * y + 1][x] * b[2 * y][x];', (w, h) => [w, h >> 1]],
  ['return a[y][2 * x] - a[y][2 * x + 1];', (w, h) => [w >> 1, h]],
  ['return a[y >> 1][x >> 1] + b[Math.floor(y / 2) + 1][x];', (w, h) => [w, w * h < 1e5 ? 2 * h : h]],
  // These read far away, and so end a group.
  ['return a[y][x] + b[n][x];'],
  ['return a[x % 50][y % 50] + b[y][x];'],
];
const ON_LISTS = [
  ['return a[x] + b[x];'],
  ['return a[x] * b[x] - n;'],
  ['return Math.exp(-Math.abs(a[x]));'],
  ['return a[x - 1] + a[x + n] - b[x];'],
  ['return a[(x + 70) % this.output.x] - a[x];'],
  ['let s = 0; for (let i = 0; i < 30; i++) s += a[x + i] * b[i]; return s / 30;'],
  ['return a[2 * x] + a[2 * x + 1];', (length) => [length >> 1]],
  ['return a[this.output.x - 1 - x];'],
  ['return a[Math.floor(b[x] * 1000)];'],
];
const ON_BLOCKS = [
  ['return a[z][y][x] * 0.5 + b[z][y][x];'],
  ['return a[z - 1][y][x] + a[z + n][y][x] - b[z][y + 1][x - 1];'],
  ['let s = 0; for (const row of a[z]) s += row[x]; return s / 5 - b[z][y][x];'],
  ['return a[2 * z][y][x] - a[2 * z + 1][y][x];', (w, h, d) => [w, h, d >> 1]],
];

/** Two steps from a grid to a grid, with another kind of array between them. The second has that as `a`. */
const DETOURS = [
  ({ 1: height }) => [
    { body: 'let s = 0; for (const value of a[x]) s += value; return s;', output: [height] },
    { body: 'return b[y][x] - a[y] / 1000;' },
  ],
  ({ 1: height }) => [
    { body: 'let most = -1; for (const value of a[x]) most = Math.max(most, value); return most;', output: [height] },
    { body: 'return Math.exp(b[y][x] - a[y]);' },
  ],
  () => [
    { body: 'return a[y][x] - b[y][x];', flat: true },
    { body: 'return a[y * this.output.x + x] - a[(y + 1) * this.output.x + x - 1];' },
  ],
  () => [{ body: 'return [a[y][x], b[y + 1][x]];' }, { body: 'return a[y][x][0] - a[y - 1][x][n];' }],
  () => [{ body: 'return a[y][x] - b[y][x];', reduce: 'max' }, { body: 'return b[y][x] - a;' }],
];
const FORMATS = [undefined, undefined, undefined, undefined, undefined, 'Float64Array', 'Uint8Array', 'Int16Array'];

/** The steps in order. `from` has the positions of a step's arrays, where 0 is the pipeline's argument. */
function randomSteps(pick, size) {
  const [steps, arrays] = [[], [{ at: 0, size }]];
  const add = (step) => steps.push({ n: pick([0, 1, 2]), ...step });
  for (let count = pick([2, 2, 3, 3, 4, 6]); count > 0; count--) {
    const [a, b] = [pick([arrays.at(-1), arrays.at(-1), pick(arrays)]), pick(arrays)];
    if (size.length === 2 && pick([false, false, false, false, true])) {
      const [first, second] = pick(DETOURS)(a.size);
      add({ output: a.size, from: [a.at, b.at], ...first });
      add({ output: a.size, from: [steps.length, a.at], ...second });
    } else {
      const [body, resize = () => a.size] = pick([ON_LISTS, ON_GRIDS, ON_BLOCKS][size.length - 1]);
      const output = resize(...a.size).map((length) => Math.max(length, 2));
      add({ body, output, from: [a.at, b.at], format: pick(FORMATS) });
      // As a solver does.
      for (let more = pick([0, 0, 0, 0, 0, 0, 1, 3]); more > 0; more--)
        steps.push({ ...steps.at(-1), from: [steps.length, b.at] });
    }
    arrays.push({ at: steps.length, size: steps.at(-1).output });
  }
  const [cell, { output }] = [['a[x]', 'a[y][x]', 'a[z][y][x]'][size.length - 1], steps.at(-1)];
  const neighbours = [cell.replace('x', 'x + 1'), cell.replace(/[xyz]/, '$& - 1')].join(' * ');
  const sum = { body: `return ${cell} - ${pick(['n', neighbours])};`, reduce: 'sum' };
  const picture = { body: `this.color(${cell}, a[y + 1][x], 0.5);`, graphical: true };
  const ending = pick([null, null, null, sum, size.length === 2 && picture]);
  if (ending) add({ output, from: [steps.length, 0], ...ending });
  // Now and then an earlier result is wanted too.
  return { steps, wanted: [steps.length, pick([steps.length, steps.length, pick(arrays).at || steps.length])] };
}

function bytesOf(result) {
  if (typeof result === 'number') return Buffer.from(String(result));
  if (Array.isArray(result)) return Buffer.concat(result.map(bytesOf));
  // Which NaN an operation gives depends on the order of its operands, and JavaScript does not show it.
  const { buffer } = result.map((number) => (Number.isNaN(number) ? NaN : number));
  return Buffer.from(buffer);
}

/** An array of numbers from 0 to 1. */
function noise(size) {
  const numbers = new Float32Array(size.reduce((product, length) => product * length));
  for (let index = 0; index < numbers.length; index++) numbers[index] = (Math.imul(index, 0x9e3779b1) >>> 8) / 2 ** 24;
  return input(numbers, size);
}

/** Runs the pipeline of `seed` on each of `gpus`. Describes the first result that its kernels alone do not give. */
function checkRandomPipeline(seed, gpus, onExplain = () => {}) {
  const random = randomSource(seed);
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  const size = pick(pick([GRIDS, GRIDS, GRIDS, GRIDS, LISTS, BLOCKS]));
  const { steps, wanted } = randomSteps(pick, size);
  // A second call with other sizes gets programs that do not know them.
  const starts = pick([[size], [size], [size], [size], [size, size.map((length) => length - 1)]]).map(noise);
  for (const gpu of gpus) {
    const kernels = new Map();
    const kernelOf = ({ body, from, n, ...settings }) => {
      const key = JSON.stringify([body, settings]);
      const source = `function (a, b, n) { const { x, y, z } = this.thread; ${body} }`;
      if (!kernels.has(key)) kernels.set(key, gpu.createKernel(source, { precision: 'single', ...settings }));
      return kernels.get(key);
    };
    const program = (first, isTraced = true) => {
      const values = [first];
      for (const step of steps) {
        const result = kernelOf(step)(...step.from.map((at) => values[at]), step.n);
        values.push(step.graphical && !isTraced ? kernelOf(step).getPixels() : result);
      }
      return wanted.map((at) => values[at]);
    };
    const pipeline = gpu.createPipeline((first) => program(first));
    const onEachStart = (run) => {
      steps.forEach((step) => kernelOf(step).setRandomSeed(seed));
      return starts.flatMap((start) => run(start));
    };
    const [actual, expected] = [onEachStart(pipeline.run), onEachStart((start) => program(start, false))];
    onExplain(pipeline.explain());
    const wrong = actual.findIndex((result, index) => !bytesOf(result).equals(bytesOf(expected[index])));
    const listing = steps.map((step) => JSON.stringify(step)).join('\n');
    if (wrong >= 0)
      return `seed ${seed}, ${gpu.device.name}: step ${wanted[wrong % wanted.length]} differs\n${listing}`;
    [pipeline, ...kernels.values()].forEach((each) => each.destroy());
  }
}

module.exports = { SMALL_CACHE, checkRandomPipeline };
