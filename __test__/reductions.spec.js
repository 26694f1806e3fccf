'use strict';
// Reductions along an axis, to an index and of arrays, and the scatters.
const { GPU, Texture, input } = require('..');
const { glTest, onEngines, onEveryMode, onTextureEngines } = require('./support/engines');
const { difference, flat, interpreter, randomSource } = require('./support/oracle');
const test = require('ava');

const PLAIN = {
  sum: (numbers) => numbers.reduce((a, b) => a + b, 0),
  min: (numbers) => Math.min(...numbers),
  max: (numbers) => Math.max(...numbers),
  argmin: (numbers) => numbers.findIndex((number) => Object.is(number, Math.min(...numbers))),
  argmax: (numbers) => numbers.findIndex((number) => Object.is(number, Math.max(...numbers))),
};

function number(v) {
  const { x, y, z } = this.thread;
  return v[(z * this.output.y + y) * this.output.x + x];
}

function pair(v) {
  const { x, y, z } = this.thread;
  return [v[(z * this.output.y + y) * this.output.x + x], x % 3];
}

/** Groups the cells by where they are along the other axes. */
function expected(cell, values, output, reduce, axis) {
  const [[width, height = 1, depth = 1], groups] = [output, new Map()];
  for (let index = 0; index < values.length; index++) {
    const thread = { x: index % width, y: Math.floor(index / width) % height, z: Math.floor(index / width / height) };
    flat(cell.call({ thread, output: { x: width, y: height, z: depth } }, values)).forEach((value, position) => {
      const key = JSON.stringify([axis && { ...thread, [axis]: 0 }, position]);
      groups
        .set(key, groups.get(key) ?? [])
        .get(key)
        .push(value);
    });
  }
  return Array.from(groups.values(), PLAIN[reduce]);
}

function checkReductions(t, gpu, reduce) {
  const random = randomSource(reduce.length);
  for (const [reduceAxis, outputs] of [
    [null, [[1], [37, 5, 3], [200]]],
    ['x', [[9], [70, 33], [5, 4, 3], [131, 3, 2], [127, 2], [1100]]],
    [
      'y',
      [
        [33, 70],
        [5, 4, 3],
      ],
    ],
    ['z', [[5, 4, 3]]],
  ]) {
    const cell = random() < 0.5 ? number : pair;
    const kernel = gpu.createKernel(cell, { reduce, reduceAxis });
    for (const output of outputs) {
      const length = output.reduce((a, b) => a * b);
      const values = Float32Array.from({ length }, () => (random() < 0.002 ? NaN : 1 + Math.floor(random() * 50) / 4));
      const want = expected(cell, values, output, reduce, reduceAxis);
      t.is(difference(flat(kernel.setOutput(output)(values)), want), undefined, `${reduceAxis} of [${output}]`);
    }
  }
}

for (const reduce of Object.keys(PLAIN)) {
  onEveryMode(`${reduce} along each axis, and of all cells`, (t, gpu) => checkReductions(t, gpu, reduce));
  test(`${reduce} along each axis, and of all cells [interpreter]`, (t) => checkReductions(t, interpreter(), reduce));
}

onEveryMode('argmax finds the first of many cells, and the first NaN', async (t, gpu) => {
  const values = new Float32Array(300 * 400).fill(-Infinity);
  for (const output of [[300, 400], [120000], [3, 200, 200]]) {
    const kernel = gpu.createKernel(number, { output, reduce: 'argmax' });
    t.is(kernel(values), 0);
    t.is(kernel(values.slice().fill(2, 70001)), 70001);
    t.is(await kernel.exec(values.slice().fill(2, 5).fill(NaN, 99999)), 99999);
  }
});

onEveryMode('a sum along an axis does not drift, and has the type of its format', (t, gpu) => {
  const tenths = gpu.createKernel(() => Math.fround(0.1), { output: [40000, 2], reduce: 'sum', reduceAxis: 'x' });
  t.is(difference(tenths(), [4000, 4000], { tolerance: 1e-7 }), undefined);
  const settings = { output: [2, 2], reduce: 'argmin', reduceAxis: 'y' };
  t.deepEqual(gpu.createKernel(number, settings)([5, 1, 2, 3]), Uint32Array.of(1, 0));
});

for (const [weight, body] of [
  ['light', 'return a[z][y][x] - x;'],
  ['clamped', 'return a[z][y][Math.min(x, this.output.x - 1)] - x;'],
]) {
  const check = (t, gpu) => {
    const source = `function (a) { const { x, y, z } = this.thread; ${body} }`;
    const expectations = { sum: (a, b) => a + b, min: Math.min, max: Math.max };
    for (const [reduce, combine] of Object.entries(expectations)) {
      const kernel = gpu.createKernel(source, { reduce, reduceAxis: 'x', flat: true });
      for (const output of [
        [128, 5, 2],
        [127, 2, 1],
        [143, 1, 3],
        [1000, 37, 1],
        [16385, 2, 2],
        [32768, 3, 1],
      ]) {
        const [width, rows] = [output[0], output[1] * output[2]];
        const values = Float32Array.from({ length: width * rows }, (_, i) => (i % width) + ((i * 7919) % 201) - 100);
        values[2 * width - 1] = NaN;
        const cellsOf = (row) => Array.from({ length: width }, (_, x) => values[row * width + x] - x);
        const expected = Array.from({ length: rows }, (_, row) => cellsOf(row).reduce((a, b) => combine(a, b)));
        t.deepEqual([...kernel.setOutput(output)(input(values, output))], expected, `${reduce} of ${output}`);
      }
    }
  };
  onEngines(`each ${weight} cell of a row counts once, whatever the row's length`, check, ['cpu', 'cpu-f64']);
}

onEveryMode('long rows are reduced field by field, with what a row shares', (t, gpu, engine) => {
  // On GL one invocation loops over a row, and llvmpipe limits its loops.
  const [width, height] = [engine === 'gl' ? 4001 : 40001, 3];
  const odds = (width - 1) / 2;
  const kernel = gpu.createKernel(
    function (weights) {
      let scale = 0;
      for (let i = 0; i <= this.thread.y; i++) scale += weights[i];
      return { odd: (this.thread.x % 2) * scale, all: scale };
    },
    { output: [width, height], reduce: 'sum', reduceAxis: 'x' },
  );
  const { odd, all } = kernel([1, 2, 4]);
  t.deepEqual([...odd], [odds, 3 * odds, 7 * odds]);
  t.deepEqual([...all], [width, 3 * width, 7 * width]);
});

onTextureEngines('what a reduction leaves goes on to later kernels, and is stored', async (t, gpu) => {
  const settings = { output: [3, 2], reduce: 'max', reduceAxis: 'x' };
  const most = gpu.createKernel(function (a) {
    return a[this.thread.y][this.thread.x];
  }, settings);
  const totals = gpu.createKernel(
    function (a) {
      return [a[this.thread.x], 1];
    },
    { output: [2], reduce: 'sum' },
  );
  const mean = gpu.createKernel((sums) => sums[0] / sums[1], { output: [1] });
  const grid = input([1, 9, 2, 3, 4, 5], [3, 2]);
  t.deepEqual(await gpu.createPipeline((a) => mean(totals(most(a))))(grid), Float32Array.of(7));
  t.deepEqual([most.toJSON().version, ...gpu.createKernel(most.toJSON())(grid)], [4, 9, 5]);
  const kept = most.setPipeline(true)(grid);
  t.true(kept instanceof Texture);
  t.deepEqual(totals(kept), Float32Array.of(14, 2));
});

test('a bad axis is refused', (t) => {
  for (const [settings, message] of [
    [{ reduce: 'sum', reduceAxis: 'w' }, /'x', 'y' or 'z'/],
    [{ reduce: 'sum', reduceAxis: 'z' }, /the output \[2,2\] lacks/],
    [{ reduceAxis: 'x' }, /set `reduce` too/],
  ])
    t.throws(
      new GPU().createKernel(() => 1, { output: [2, 2], ...settings }),
      { code: 'GPURS_ARGUMENT', message },
    );
});

function scatter(keys, values, sums, least, most) {
  const [key, value] = [keys[this.thread.x], values[this.thread.x]];
  this.atomicAdd(sums, key, value);
  this.atomicMin(least, key, value);
  this.atomicMax(most, key, value);
}

onEveryMode('atomicAdd, atomicMin and atomicMax change arrays of each type', async (t, gpu, engine) => {
  const random = randomSource(3);
  const keys = Int32Array.from({ length: 5000 }, () => Math.floor(random() * 52) - 1);
  const values = Float32Array.from(keys, (key, index) =>
    key === 7 && index > 4000 ? NaN : Math.floor(random() * 400 - 100) / 4,
  );
  const kernel = gpu.createKernel(scatter, { output: [keys.length] });
  for (const Type of [Int32Array, Uint32Array, Float32Array, ...(engine === 'gl' ? [] : [Float64Array])]) {
    const want = [(a, b) => a + b, Math.min, Math.max].map((combine) => {
      const array = new Type(50).fill(3);
      keys.forEach((key, index) => (array[key] = combine(array[key], Type.of(values[index])[0])));
      return array;
    });
    for (const [call, Memory] of [
      [kernel, ArrayBuffer],
      [kernel.exec, ArrayBuffer],
      [kernel.exec, SharedArrayBuffer],
    ]) {
      const arrays = want.map(({ byteLength }) => new Type(new Memory(byteLength)).fill(3));
      await call(keys, values, ...arrays);
      t.is(difference(flat(arrays), flat(want)), undefined, Type.name);
    }
  }
  t.throws(() => kernel(keys, values, new Uint8Array(9), new Int32Array(9), new Int32Array(9)), {
    message: /cannot take/,
  });
});

glTest('a kernel that changes a Float64Array cannot run on GL', (t) => {
  const kernel = new GPU({ mode: 'headlessgl', fallback: false }).createKernel(scatter, { output: [1] });
  const arrays = [0, 1, 2].map(() => new Float64Array(1));
  t.throws(() => kernel([0], [1], ...arrays), { code: 'GPURS_DEVICE', message: /float64/ });
});
