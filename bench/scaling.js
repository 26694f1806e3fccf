'use strict';
// Start-up time, peak memory, and how time scales with cells and with threads, on the CPU engine.
//   node bench/scaling.js [--peer PATH_OF_GPU_JS]
// Each figure comes from a fresh process.
const { execFileSync } = require('node:child_process');
const { parseArgs } = require('node:util');
const { median, medianMs } = require('./data');

function double(values) {
  return 2 * values[this.thread.x];
}

const elementWise = (cells) => new (require('..').GPU)({ device: 'cpu' }).createKernel(double, { output: [cells] });

const MEASURES = {
  startUp(library, mode) {
    const start = performance.now();
    const { GPU } = require(library);
    new GPU({ mode }).createKernel(double, { output: [64] })(new Float32Array(64));
    return performance.now() - start;
  },

  /** In MB, beyond the input, the result and what Node itself takes. */
  extraMemory(cells) {
    const before = process.memoryUsage.rss();
    elementWise(cells)(new Float32Array(cells).fill(1));
    return (1024 * process.resourceUsage().maxRSS - before - 8 * cells) / 1e6;
  },

  cells(cells) {
    const [kernel, values] = [elementWise(cells), new Float32Array(cells).fill(1)];
    return medianMs(() => kernel(values));
  },

  workload(name) {
    const { kernel, settings, args } = require('./workloads')[name]();
    const run = new (require('..').GPU)({ device: 'cpu' }).createKernel(kernel, settings);
    return medianMs(() => run(...args));
  },
};

function measure(call, env = {}, runs = 3) {
  const once = () =>
    Number(
      execFileSync(process.execPath, [__filename, '--measure', JSON.stringify(call)], {
        env: { ...process.env, ...env },
      }),
    );
  return median(Array.from({ length: runs }, once));
}

const { values: options } = parseArgs({ options: { peer: { type: 'string' }, measure: { type: 'string' } } });
if (options.measure) {
  const [name, ...args] = JSON.parse(options.measure);
  console.log(String(MEASURES[name](...args)));
} else {
  const report = (title, figure) => console.log(`${title}: ${figure.toFixed(2)}`);
  const startUp = measure(['startUp', '..', 'gpu'], {}, 9);
  report('ms from require to a first result, looking for a GPU included', startUp);
  if (options.peer)
    report("that over gpu.js's in mode cpu", startUp / measure(['startUp', options.peer, 'cpu'], {}, 9));
  report('MB beyond the input and the result, for 64M cells', measure(['extraMemory', 64e6]));
  report('time for 160M cells over that for 16M', measure(['cells', 160e6]) / measure(['cells', 16e6]));
  for (const name of ['matmul', 'mandelbrot', 'nbody', 'black-scholes', 'raymarch']) {
    const on = (GPURS_THREADS) => measure(['workload', name], { GPURS_THREADS }, 1);
    // In turns, since a shared machine's speed drifts.
    report(`${name} on one thread over two`, median(Array.from({ length: 5 }, () => on('1') / on('2'))));
  }
}
