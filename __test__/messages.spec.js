'use strict';
// `throw` and `console.log` in kernels, and the places that errors name.
const test = require('ava');
const { GPU } = require('..');
const { onEngines, onEveryMode } = require('./support/engines');

class Unphysical extends RangeError {}

/** The arguments of each `console.log` in `work`, and of each `console.warn`. */
function printedBy(work) {
  const [{ log, warn }, lines, warnings] = [console, [], []];
  Object.assign(console, { log: (...values) => lines.push(values), warn: (text) => warnings.push(text) });
  try {
    work();
  } finally {
    Object.assign(console, { log, warn });
  }
  return { lines, warnings };
}

onEveryMode('a throw ends the call with its message and a cell, and changes nothing', async (t, gpu) => {
  const kernel = gpu.createKernel(
    function (masses, count) {
      const mass = masses[this.thread.x];
      Atomics.add(count, 0, 1);
      if (mass < 0) throw new Error(`negative mass ${mass} in ` + this.output.x + ' cells');
      if (mass > 9) throw new Unphysical('too heavy');
      if (mass === 0) throw 'empty';
      return mass;
    },
    { output: [3] },
  );
  const count = new Int32Array(1);
  t.throws(() => kernel([1, 1, -1.5], count), {
    code: 'GPURS_THROWN',
    message: /^negative mass -1.5 in 3 cells, in the cell x = 2/,
  });
  t.throws(() => kernel([1, 10, 1], count), { code: 'GPURS_THROWN', message: /^too heavy, in the cell x = 1/ });
  await t.throwsAsync(kernel.exec([0, 1, 1], count), { code: 'GPURS_THROWN', message: /^empty/ });
  t.deepEqual([...kernel([1, 2, 3], count), ...count], [1, 2, 3, 3]);
});

onEngines('a kernel that always throws, in a pipeline too', (t, gpu) => {
  const kernel = gpu.createKernel(
    () => {
      throw new TypeError('never');
    },
    { output: [2] },
  );
  t.throws(kernel, { code: 'GPURS_THROWN', message: /^never/ });
  t.throws(() => gpu.createPipeline(() => kernel()).run(), { code: 'GPURS_THROWN', message: /^never/ });
});

onEveryMode('console.log prints values as they are, in the order of the cells', (t, gpu) => {
  const kernel = gpu.createKernel(
    function (name) {
      const { x } = this.thread;
      if (x > 0) console.log('cell', x * 1.5, x > 1 ? null : { at: [x, true] }, `${name} ${x}`, 4e9 + x, undefined);
      return x;
    },
    { output: [3] },
  );
  const expected = [
    ['cell', 1.5, { at: [1, true] }, 'sun 1', 4e9 + 1, undefined],
    ['cell', 3, null, 'sun 2', 4e9 + 2, undefined],
  ];
  t.deepEqual(printedBy(() => kernel('sun')).lines, expected);
  t.deepEqual(printedBy(() => gpu.createPipeline(() => kernel('sun')).run()).lines, expected);
});

onEveryMode('a call prints at most 100 lines, even one that throws', (t, gpu) => {
  const kernel = gpu.createKernel(
    function (fails) {
      console.log(this.thread.x);
      if (fails) throw new Error('after the line');
    },
    { output: [1000] },
  );
  const { lines, warnings } = printedBy(() => kernel(false));
  t.deepEqual([lines.length, new Set(lines.flat()).size, warnings.length], [100, 100, 1]);
  t.deepEqual(printedBy(() => t.throws(() => kernel.setOutput([1])(true))).lines, [[0]]);
});

test('doubles are printed with all their digits', (t) => {
  const values = Float64Array.of(0.1, -1 / 3, 1e300, 5e-324, 0, Infinity);
  const kernel = new GPU({ mode: 'cpu' }).createKernel(
    function (v) {
      console.log(v[this.thread.x]);
    },
    { output: [6] },
  );
  t.deepEqual(printedBy(() => kernel(values)).lines.flat(), [...values]);
});

onEngines('a field of null reads 0, and is an error under checkBounds', (t, gpu) => {
  const kernel = gpu.createKernel(
    'function () { const hit = this.thread.x ? { t: 7, at: [1] } : null; return hit.t + hit.at[0]; }',
    { output: [2] },
  );
  t.deepEqual([...kernel()], [0, 8]);
  t.throws(kernel.setCheckBounds(true), { code: 'GPURS_BOUNDS', message: /`hit` is null.*x = 0/ });
});

onEngines('an array that grows past 256 with no bound is an error', (t, gpu) => {
  const kernel = gpu.createKernel(
    function (counts) {
      const all = [];
      while (all.length < counts[this.thread.x]) all.push(1);
      return all.length;
    },
    { output: [2] },
  );
  t.deepEqual([...kernel([3, 256])], [3, 256]);
  t.throws(() => kernel([3, 257]), { code: 'GPURS_LIMIT', message: /256/ });
});

onEngines('what is wrong only for some cells is an error only there', (t, gpu) => {
  const kernel = gpu.createKernel('function (n) { const v = this.thread.x < n ? 2 : [1, 2]; return v * 2; }', {
    output: [2],
  });
  t.deepEqual([...kernel(2)], [4, 4]);
  t.throws(() => kernel(1), { code: 'GPURS_COMPILE', message: /expected a number, but this is an array of 2/ });
});

test('errors name the file and the line, of a helper too', async (t) => {
  const lineHere = () => Number(/messages\.spec\.js:(\d+)/.exec(new Error().stack.split('\n')[2])[1]);
  const [line, clock] = [lineHere(), () => Date.now()];
  const kernel = new GPU({ device: 'cpu' }).createKernel(() => clock(), { output: [1] });
  const message = new RegExp(`\n {2}at .*messages\\.spec\\.js:${line}:44\n`);
  t.throws(kernel, { code: 'GPURS_COMPILE', message });
  await t.throwsAsync(kernel.exec(), { code: 'GPURS_COMPILE', message });
});
