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

function jobOf(suite, name, ...sizes) {
  const lib = require('..');
  return require(`./suites/${suite}`)[name](lib, new lib.GPU({ device: 'cpu' }), ...sizes);
}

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
    return medianMs(jobOf('kernels', name).call);
  },

  /** The ms of a small call that reads a number under an outer name, which is either assigned to or not. */
  outerName(isAssigned) {
    const fixed = 2.5;
    let changing = 2.5;
    const [readsFixed, readsChanging] = [() => fixed, () => changing];
    const gpu = new (require('..').GPU)({ device: 'cpu' });
    const kernel = gpu.createKernel(isAssigned ? readsChanging : readsFixed, { output: [64] });
    const thousandCalls = () => {
      for (let turn = 0; turn < 1000; turn++, changing++) kernel();
    };
    return medianMs(thousandCalls) / 1000;
  },

  /** How much longer the first call takes than a later one. */
  firstCall(name) {
    const { call } = jobOf('programs', name);
    const start = performance.now();
    call();
    return performance.now() - start - medianMs(call, 0);
  },

  /** As `extraMemory`, for a pipeline of nine stencil and element-wise steps. Compiling it counts. */
  harrisMemory(width, height) {
    const { call } = jobOf('programs', 'harris-corners', width, height);
    const before = process.memoryUsage.rss();
    const result = call();
    return (1024 * process.resourceUsage().maxRSS - before - result.length * result[0].byteLength) / 1e6;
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

/** A shared machine's speed drifts, so the two sides of a ratio are measured in turns. */
const medianInTurns = (turns, ratio) => median(Array.from({ length: turns }, ratio));

const { values: options } = parseArgs({ options: { peer: { type: 'string' }, measure: { type: 'string' } } });
if (options.measure) {
  const [name, ...args] = JSON.parse(options.measure);
  console.log(String(MEASURES[name](...args)));
} else {
  const report = (title, figure) => console.log(`${title}: ${figure.toPrecision(2)}`);
  report('ms from require to a first result, looking for a GPU included', measure(['startUp', '..', 'gpu'], {}, 9));
  if (options.peer) {
    const startUp = (library, mode) => measure(['startUp', library, mode], {}, 1);
    report(
      "that over gpu.js's in mode cpu",
      medianInTurns(15, () => startUp('..', 'gpu') / startUp(options.peer, 'cpu')),
    );
  }
  report('MB beyond the input and the result, for 64M cells', measure(['extraMemory', 64e6]));
  for (const size of [
    [2560, 1536],
    [8096, 4858],
  ])
    report(
      `MB beyond the input and the result, for harris-corners at ${size.join(' x ')}`,
      measure(['harrisMemory', ...size]),
    );
  const firstCalls = Object.keys(require('./suites/programs')).map((name) => measure(['firstCall', name]));
  report("most ms by which a program's first call is slower than a later one", Math.max(...firstCalls));
  report('ms for a call that reads an outer const', measure(['outerName', false]));
  report('ms for a call that reads an outer let', measure(['outerName', true]));
  report('time for 160M cells over that for 16M', measure(['cells', 160e6]) / measure(['cells', 16e6]));
  for (const name of ['matmul', 'mandelbrot', 'nbody', 'black-scholes']) {
    const on = (GPURS_THREADS) => measure(['workload', name], { GPURS_THREADS }, 1);
    report(
      `${name} on one thread over two`,
      medianInTurns(5, () => on('1') / on('2')),
    );
  }
}
