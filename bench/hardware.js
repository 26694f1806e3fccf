'use strict';
// The GL engine on a GPU: bandwidth, a matrix product and a small call. With nvcc, beside CUDA.
//   node bench/hardware.js [--device hardware] [--size 4096]
const { execFileSync, spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { parseArgs } = require('node:util');
const { GPU } = require('..');
const { medianMs } = require('./data');

const { values: options } = parseArgs({
  options: { device: { type: 'string', default: 'hardware' }, size: { type: 'string', default: '4096' } },
});
const size = Number(options.size);
const gpu = new GPU({ device: options.device, fallback: false });

/** The time of one of `runs` calls that leave their results on the device. */
function residentMs(runs, call) {
  // Reading one cell waits for all the work before it.
  const firstCell = gpu.createKernel((texture) => texture[0][0], { output: [1] });
  return medianMs(() => firstCell(Array.from({ length: runs }, call).at(-1))) / runs;
}

function cuda() {
  if (spawnSync('nvcc', ['--version']).status !== 0) return null;
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'gpurs-bench-'));
  try {
    execFileSync('nvcc', [
      '-O3',
      '-arch=native',
      path.join(__dirname, 'hardware.cu'),
      '-o',
      path.join(folder, 'baseline'),
    ]);
    return JSON.parse(execFileSync(path.join(folder, 'baseline')));
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

const ones = (side) => gpu.createKernel(() => 1, { output: [side, side], pipeline: true })();
const [large, matrix] = [ones(2 * size), ones(size)];
const double = gpu.createKernel(
  function (m) {
    return 2 * m[this.thread.y][this.thread.x];
  },
  { output: large.output, pipeline: true },
);
const multiply = gpu.createKernel(
  function (a, b) {
    let sum = 0;
    for (let i = 0; i < this.constants.n; i++) sum += a[this.thread.y][i] * b[i][this.thread.x];
    return sum;
  },
  { output: matrix.output, constants: { n: size }, pipeline: true },
);
const small = gpu.createKernel(
  function (a) {
    return 2 * a[this.thread.x];
  },
  { output: [64] },
);
const [few, calls] = [new Float32Array(64), 1000];

const bandwidth = (8 * (2 * size) ** 2) / residentMs(50, () => double(large)) / 1e6;
const productMs = residentMs(5, () => multiply(matrix, matrix));
const smallMicroseconds = (1000 * medianMs(() => Array.from({ length: calls }, () => small(few)))) / calls;
if (multiply(matrix, matrix).toArray()[size - 1][size - 1] !== size) throw new Error('the product is wrong');

console.log(gpu.device.name);
console.log(`element-wise kernel: ${bandwidth.toFixed(1)} GB/s`);
console.log(`${size} x ${size} product: ${productMs.toFixed(1)} ms`);
console.log(`small call: ${smallMicroseconds.toFixed(1)} microseconds (the aim is under 50)`);
const baseline = size === 4096 && cuda();
if (baseline) {
  console.log(`bandwidth over the card's copy: ${(bandwidth / baseline.copyGBs).toFixed(2)} (the aim is 0.70 or more)`);
  console.log(`product's time over CUDA's: ${(productMs / baseline.productMs).toFixed(2)} (the aim is 1.25 or less)`);
}
