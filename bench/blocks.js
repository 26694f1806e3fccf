'use strict';
// How the building blocks' time and memory grow with their input, on the CPU engine. Each runs in a process of its
// own, since the peak of memory never falls.
//   node bench/blocks.js
const { execFileSync } = require('node:child_process');
const { GPU } = require('..');
const { floats, medianMs } = require('./data');

const [SMALL, LARGE] = [4e6, 4e7];
const BLOCKS = {
  sort: (gpu, values) => [gpu.sort(values)],
  argsort: (gpu, values) => [gpu.argsort(values)],
  scan: (gpu, values) => [gpu.scan(values)],
  filter: (gpu, values, mask) => [gpu.filter(values, mask)],
  topK: (gpu, values) => Object.values(gpu.topK(values, 100)),
};

function measure(name) {
  const gpu = new GPU({ device: 'cpu' });
  const [values, mask] = [floats(LARGE, 1), new Uint8Array(LARGE)];
  for (let index = 0; index < LARGE; index++) mask[index] = values[index] > 0.8;
  const call = (length) => BLOCKS[name](gpu, values.subarray(0, length), mask.subarray(0, length));
  const before = process.memoryUsage.rss();
  const resultBytes = call(LARGE).reduce((bytes, array) => bytes + array.byteLength, 0);
  const extra = 1024 * process.resourceUsage().maxRSS - before - resultBytes;
  const [small, large] = [SMALL, LARGE].map((length) => medianMs(() => call(length)));
  const figures = { small, large, growth: large / small, memory: extra / (values.byteLength + resultBytes) };
  return Object.fromEntries(Object.entries(figures).map(([key, figure]) => [key, Number(figure.toFixed(2))]));
}

if (process.argv[2]) {
  console.log(JSON.stringify(measure(process.argv[2])));
} else {
  const inProcess = (name) => [name, JSON.parse(execFileSync(process.execPath, [__filename, name]))];
  console.log('Median ms for 4M and 40M floats, their ratio (aim 13), and extra memory over input and result (aim 2)');
  console.table(Object.fromEntries(Object.keys(BLOCKS).map(inProcess)));
}
