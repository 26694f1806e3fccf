'use strict';
// Random pipelines on arrays large enough for their steps to run in groups. Each must give, to the
// bit, what its kernels give when they are called one by one.
const { input } = require('../..');
const { randomSource } = require('./oracle');

const SIZES = [
  [1031, 1021],
  [67, 16001],
  [4099, 263],
  [1024, 1100],
];

/** Each takes two arrays and a number, and has a width and height that follow from those of the first array. */
const SAME = (width, height) => [width, height];
const STEPS = [
  ['return a[y][x] * 0.75 + b[y][x] * n;', SAME],
  ['return Math.sin(a[y][x]) - b[y][x];', SAME],
  ['return a[y - 1][x] + a[y + 1][x + 1] - b[y][x - 1];', SAME],
  ['return a[Math.max(y - n, 0)][x] - b[Math.min(y + 2, this.output.y - 1)][x];', SAME],
  ['return a[y > 0 ? y - 1 : y][x] * 0.5 + b[y + n][x];', SAME],
  ['let s = 0; for (let j = -n; j <= n; j++) s += a[y + j][x]; return s / 8;', SAME],
  ['let s = 0; for (let j = 0; j < 3; j++) s += a[y + j][x + 2 - j]; return s - b[y][x];', (w, h) => [w - 2, h - 2]],
  ['return a[y][x] > 0.5 ? b[y + 3][x] : a[y - 2][x];', SAME],
  ['return a[y + (Math.floor(b[y][x] * 100) & 3)][x];', SAME],
  ['return a[this.output.y - 1 - y][x] + b[this.output.y - 1 - y][x];', SAME],
  ['return a[2 * y][x] + a[2 * y + 1][x] * b[2 * y][x];', (w, h) => [w, h >> 1]],
  ['return a[y >> 1][x] + b[Math.floor(y / 2) + 1][x];', (w, h) => [w, Math.min(2 * h, Math.ceil(2e6 / w))]],
  // These read far away, and so end a group.
  ['return a[(y + 1) % this.output.y][x] + b[n][x];', SAME],
  ['return a[x % 50][y % 50] + b[y][x];', SAME],
];
const ROW_SUM = 'let s = 0; for (const value of a[x]) s += value; return s;';
const BY_ROW = 'return a[y][x] - b[y] / 1000;';
const FLAT = 'return a[y * this.output.x + x] - a[(y + 1) * this.output.x + x - 1];';
const PAIR = 'return [a[y][x], b[y + 1][x]];';
const OF_PAIR = 'return a[y][x][0] - a[y - 1][x][1];';

/** The steps in order. `from` has the positions of a step's arrays, where 0 is the pipeline's argument. */
function randomSteps(random, size) {
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  const [steps, grids] = [[], [{ at: 0, size }]];
  const add = (body, output, from, settings) => steps.push({ body, output, from, n: pick([0, 1, 2]), settings });
  for (let count = pick([2, 3, 4, 6]); count > 0; count--) {
    const [a, b] = [grids.at(-1), pick(grids)];
    const kind = pick(['plain', 'plain', 'plain', 'plain', 'plain', 'rows', 'flat', 'pair']);
    const [body, resize] = pick(STEPS);
    const output = kind === 'plain' ? resize(...a.size) : a.size;
    if (kind === 'plain') {
      add(body, output, [a.at, b.at], pick([{}, {}, {}, { format: 'Float64Array' }, { format: 'Uint8Array' }]));
    } else if (kind === 'rows') {
      add(ROW_SUM, [a.size[1]], [a.at, a.at]);
      add(BY_ROW, output, [a.at, steps.length]);
    } else {
      add(kind === 'flat' ? STEPS[0][0] : PAIR, output, [a.at, b.at], { flat: kind === 'flat' });
      add(kind === 'flat' ? FLAT : OF_PAIR, output, [steps.length, b.at]);
    }
    grids.push({ at: steps.length, size: output });
  }
  // Now and then an earlier result is wanted too.
  return { steps, wanted: [steps.length, pick([steps.length, steps.length, pick(grids).at || steps.length])] };
}

const bytesOf = (result) =>
  Buffer.concat(
    (Array.isArray(result) ? result : [result]).map(
      (row) => new Uint8Array(row.buffer, row.byteOffset, row.byteLength),
    ),
  );

/** Runs the pipeline of `seed` on each of `gpus`. Describes the first result that its kernels alone do not give. */
function checkRandomPipeline(seed, gpus) {
  const random = randomSource(seed);
  const size = SIZES[Math.floor(random() * SIZES.length)];
  const { steps, wanted } = randomSteps(random, size);
  const start = input(
    new Float32Array(size[0] * size[1]).map((_, index) => (Math.imul(index, 0x9e3779b1) >>> 8) / 2 ** 24),
    size,
  );
  for (const gpu of gpus) {
    const kernels = steps.map(({ body, output, settings }) =>
      gpu.createKernel(`function (a, b, n) { const { x, y } = this.thread; ${body} }`, {
        output,
        precision: 'single',
        ...settings,
      }),
    );
    const program = (first) => {
      const values = [first];
      steps.forEach(({ from, n }, index) => values.push(kernels[index](...from.map((at) => values[at]), n)));
      return wanted.map((at) => values[at]);
    };
    const pipeline = gpu.createPipeline(program);
    const [actual, expected] = [pipeline.run(start), program(start)];
    [pipeline, ...kernels].forEach((each) => each.destroy());
    const wrong = wanted.find((_, index) => !bytesOf(actual[index]).equals(bytesOf(expected[index])));
    if (wrong)
      return `seed ${seed}, ${gpu.device.name}: step ${wrong} differs\n${steps.map((step) => JSON.stringify(step)).join('\n')}`;
  }
}

module.exports = { checkRandomPipeline };
