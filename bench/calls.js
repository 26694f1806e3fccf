'use strict';
// What a call costs besides its arithmetic, on the CPU engine. Each measure is a baseline's time over
// ours, from one process, and the script fails if one is under its floor.
//   node bench/calls.js [--peer PATH_OF_GPU_JS]
const path = require('node:path');
const { parseArgs } = require('node:util');
const { GPU } = require('..');
const { floats, median } = require('./data');

const { values: options } = parseArgs({ options: { peer: { type: 'string' } } });
const gpu = new GPU({ device: 'cpu' });

function twice(values) {
  return values[this.thread.x] * 2;
}

const thousandTimes = (call) => () => {
  for (let turn = 0; turn < 1000; turn++) call();
};

/** `use` gets our kernel of 64 cells and its argument, and gives the call to time. */
function besideGpuJs(floor, use) {
  if (!options.peer) return null;
  const peer = new (require(path.resolve(options.peer)).GPU)({ mode: 'cpu' }).createKernel(twice, { output: [64] });
  const [kernel, values] = [gpu.createKernel(twice, { output: [64] }), floats(64, 1)];
  return { floor, baseline: thousandTimes(() => peer(values)), ours: thousandTimes(use(kernel, values)) };
}

const MEASURES = {
  'A call of 64 cells, beside gpu.js': () => besideGpuJs(0.7, (kernel, values) => () => kernel(values)),

  'The same with into': () => {
    const target = new Float32Array(64);
    return besideGpuJs(1.3, (kernel, values) => () => kernel.into(target, values));
  },

  'Eight arguments that are sometimes whole, beside always whole': () => {
    const names = [...'abcdefgh'];
    const source = `function (${names}) { return ${names.map((name) => `(this.thread.x < ${name})`).join(' + ')}; }`;
    const numbers = floats(8 * 20_000, 2, 0, 200).map(Math.floor);
    const callsInStepsOf = (step) => {
      const kernel = gpu.createKernel(source, { output: [8] });
      let next = 0;
      return thousandTimes(() => kernel(...names.map(() => step * numbers[next++ % numbers.length])));
    };
    return { floor: 0.7, baseline: callsInStepsOf(1), ours: callsInStepsOf(0.5) };
  },

  'An async search of 77 MB uploaded, beside a sync one': () => {
    const { search } = require('../examples/vector-search').createIndex(gpu, floats(50_000 * 384, 3), 384);
    const query = floats(384, 4);
    return { floor: 0.85, baseline: () => search.run(query, 10), ours: () => search(query, 10) };
  },

  'An async call on 32 MB, beside a copy and a sync call': () => {
    const [values, copy] = [floats(1 << 23, 5), new Float32Array(1 << 23)];
    const kernel = gpu.createKernel(twice, { output: [values.length] });
    return { floor: 0.8, baseline: () => (copy.set(values), kernel(copy)), ours: () => kernel.exec(values) };
  },

  'One pixel of a 12 MP RGB image, beside copying the image': () => {
    const [data, copy] = [Buffer.alloc(36e6, 9), Buffer.alloc(36e6)];
    const kernel = gpu.createKernel((image) => image[0][0].r, { output: [1] });
    return {
      floor: 20,
      baseline: () => copy.set(data),
      ours: () => kernel({ width: 4000, height: 3000, channels: 3, data }),
    };
  },

  'Two million flat [r, g, b] cells, beside a plain loop': () => {
    const rgb = new Uint16Array(6e6).fill(999);
    function tint(rgb) {
      const at = 3 * this.thread.x;
      return [rgb[at] * 1.1, rgb[at + 1], rgb[at + 2] * 0.9];
    }
    function baseline() {
      const tinted = new Uint16Array(rgb.length);
      for (let at = 0; at < rgb.length; at += 3) {
        tinted[at] = rgb[at] * 1.1;
        tinted[at + 1] = rgb[at + 1];
        tinted[at + 2] = rgb[at + 2] * 0.9;
      }
    }
    const kernel = gpu.createKernel(tint, { output: [2e6], format: 'Uint16Array', flat: true });
    return { floor: 2, baseline, ours: () => kernel(rgb) };
  },

  'A million [x, y, z] rows as an argument, beside a loop that flattens them': () => {
    const points = Array.from({ length: 1e6 }, (_, index) => [index + 0.5, 2, 3]);
    function baseline() {
      const flat = new Float32Array(3 * points.length);
      for (let row = 0; row < points.length; row++)
        for (let axis = 0; axis < 3; axis++) flat[3 * row + axis] = points[row][axis];
    }
    const kernel = gpu.createKernel((points) => points[7][0], { output: [1] });
    return { floor: 0.6, baseline, ours: () => kernel(points) };
  },

  'A thousand atomic adds into 40 MB, beside copying it': () => {
    const [bins, copy] = [new Int32Array(1e7), new Int32Array(1e7)];
    const kernel = gpu.createKernel('function (bins) { Atomics.add(bins, this.thread.x * 9973, 1); }', {
      output: [1000],
    });
    return { floor: 10, baseline: () => copy.set(bins), ours: () => kernel(bins) };
  },
};

async function timeOf(call) {
  const start = performance.now();
  await call();
  return performance.now() - start;
}

async function main() {
  const [WARM_UP, ROUNDS] = [10, 41];
  for (const [name, prepare] of Object.entries(MEASURES)) {
    const measure = prepare();
    if (!measure) continue;
    const rounds = [];
    // In turns, so that both meet the same load on the machine.
    while (rounds.length < WARM_UP + ROUNDS) rounds.push([await timeOf(measure.baseline), await timeOf(measure.ours)]);
    const [baseline, ours] = [0, 1].map((side) => median(rounds.slice(WARM_UP).map((round) => round[side])));
    console.log(
      `${name}: ${(baseline / ours).toPrecision(2)}, floor ${measure.floor} (${baseline.toPrecision(2)} ms / ${ours.toPrecision(2)} ms)`,
    );
    if (baseline / ours < measure.floor) process.exitCode = 1;
  }
}

main();
