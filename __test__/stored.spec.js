'use strict';
const test = require('ava');
const { GPU, input } = require('..');
const { onEngines } = require('./support/engines');
const { flat } = require('./support/oracle');

const throughText = (json) => JSON.parse(JSON.stringify(json));
const load = (kernel, settings) => new Function(`return ${kernel.toString()}`)()(settings);

/** The kernel that the samples in fixtures/ hold. */
function sample(gpu) {
  const constants = { bytes: Uint8Array.of(1, 2), grid: input([3, 4], [1, 2]), far: -Infinity, on: true };
  return gpu.createKernelMap(
    { half: 'function half(v) { return v / 2; }' },
    'function (a) { const { bytes, grid, far, on } = this.constants; return half(lift(a[this.thread.x])) + bytes[1] + grid[1][0] + (far < -1e30) + on; }',
    { output: [2], constants, functions: ['function lift(v) { return v + 10; }'] },
  );
}

function checkSample(t, kernel) {
  const { result, half } = kernel([2, 4]);
  t.deepEqual(
    [flat(result), flat(half)],
    [
      [14, 15],
      [6, 7],
    ],
  );
}

onEngines('a kernel survives JSON and export', (t, gpu) => {
  checkSample(t, gpu.createKernel(throughText(sample(gpu))));
  checkSample(t, load(sample(gpu)));
});

onEngines('what format version 1 stored still opens', (t, gpu) => {
  checkSample(t, gpu.createKernel(require('./fixtures/stored-v1.json')));
  checkSample(t, require('./fixtures/exported-v1')());
});

onEngines('JSON that gpu.js wrote opens', (t, gpu) => {
  t.deepEqual(flat(gpu.createKernel(require('./fixtures/stored-by-gpujs.json'))([1, 2])), [12, 24]);
});

const gpu = new GPU({ device: 'cpu' });

test('a seed, a picture and a texture constant are stored', (t) => {
  const shades = gpu.createKernel(
    function () {
      return this.thread.x / 2;
    },
    { output: [2], pipeline: true },
  )();
  const kernel = gpu.createKernel(
    function () {
      this.color(Math.random(), this.constants.shades[1], 0);
    },
    { output: [2, 2], graphical: true, randomSeed: 3, constants: { shades } },
  );
  const copy = gpu.createKernel(throughText(kernel));
  kernel();
  copy();
  t.deepEqual(copy.getPixels(), kernel.getPixels());
});

test('an exported kernel takes new arrays, and keeps its numbers', (t) => {
  const kernel = gpu.createKernel(
    function () {
      return this.constants.table[0] * this.constants.scale;
    },
    { output: [1], constants: { table: [1], scale: 2 } },
  );
  t.is(load(kernel, { constants: { table: [7], scale: 100 } })()[0], 14);
});

test('names and text stay text in exported code', (t) => {
  const hostile = '"\'`); throw new Error("ran"); // \u2028 ${1} */';
  const kernel = gpu.createKernelMap(
    { [hostile]: 'function f() { return 1; }' },
    'function () { /* `${"\\ */ return f(); }',
    { output: [1], constants: { [hostile]: hostile } },
  );
  t.is(load(kernel)()[hostile][0], 1);
});

test('JSON that cannot be opened says why', (t) => {
  const json = sample(gpu).toJSON();
  const cases = [
    [{}, /not a function, its source or a kernel's JSON/],
    [{ ...json, version: 99 }, /version 99.*Upgrade/],
    [{ ...json, source: 5 }, /source/],
    [{ ...json, settings: { constants: { a: { $type: 'Map' } } } }, /damaged/],
    [{ settings: {}, functionNodes: [{ ast: {} }] }, /does not hold the kernel's source/],
    [
      { functionNodes: [{ settings: { isRootKernel: true, source: '' } }, { settings: { isSubKernel: true } }] },
      /kernel map/,
    ],
  ];
  for (const [bad, message] of cases) t.throws(() => gpu.createKernel(bad), { code: 'GPURS_ARGUMENT', message });
});
