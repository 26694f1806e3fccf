'use strict';
// The settings that shape a result, beyond the numbers that the corpus checks.
const test = require('ava');
const { GPU, input } = require('..');
const { isEs, onEngines, onEveryMode, onTextureEngines } = require('./support/engines');
const { flat } = require('./support/oracle');
const { inProcess } = require('./support/in-process');

const identity = function (v) {
  return v[this.thread.x];
};

onEveryMode('a format is the class of every row', async (t, gpu) => {
  const kernel = gpu.createKernel(
    function () {
      return 200 * (this.thread.x + this.thread.y);
    },
    { output: [2, 2], format: 'Uint8ClampedArray' },
  );
  const expected = [Uint8ClampedArray.of(0, 200), Uint8ClampedArray.of(200, 255)];
  t.deepEqual([kernel(), await kernel.exec()], [expected, expected]);
  t.deepEqual(kernel.setFormat(Int16Array)()[1], Int16Array.of(200, 400));
});

onTextureEngines('a texture keeps its format', (t, gpu) => {
  const words = Uint32Array.of(0xffffffff, 0x80000001, 3);
  const copy = (format) => gpu.createKernel(identity, { output: [3], format, pipeline: true });
  t.deepEqual(copy('Uint32Array')(copy('Int32Array')(words)).toArray(), words);
  t.deepEqual(copy('Int16Array')(copy('Int8Array')(words)).toArray(), Int16Array.of(-1, 1, 3));
});

onEveryMode('doubles go in and come out, and each function of them is within 1e-14', (t, gpu, engine) => {
  const xs = Array.from({ length: 500 }, (_, index) => Math.sin(index) * 10 ** ((index % 6) - 3));
  const run = (name) =>
    gpu.createKernel(`function (v) { return Math.${name}(v[this.thread.x], 0.7); }`, {
      output: [500],
      precision: 'double',
    })(xs);
  if (engine === 'gl' && isEs) return t.throws(() => run('sin'), { code: 'GPURS_DEVICE', message: /float64/ });
  const names = Object.getOwnPropertyNames(Math).filter(
    (name) => Math[name].length > 0 && name !== 'f16round' && name !== 'sumPrecise',
  );
  for (const name of names) {
    const results = run(name);
    const isClose = (got, want) =>
      got === want || Object.is(got, want) || Math.abs(got - want) <= 1e-14 * Math.abs(want);
    t.true(results instanceof Float64Array);
    t.is(
      xs.find((x, index) => !isClose(results[index], Math[name](x, 0.7))),
      undefined,
      name,
    );
  }
});

onEveryMode('a reduction is a number, for each function of a map too', async (t, gpu) => {
  const settings = { output: [4], reduce: 'max', pipeline: true };
  const kernel = gpu.createKernelMap(
    {
      flipped: function flip(v) {
        return -v;
      },
    },
    'function (v) { return 2 * flip(-v[this.thread.x]); }',
    settings,
  );
  const expected = { result: 18, flipped: 9 };
  t.deepEqual([kernel([1, 9, -3, 2]), await kernel.exec([1, 9, -3, 2])], [expected, expected]);
  t.deepEqual([...gpu.createKernel('function () { return [this.thread.x, -2]; }', settings)()], [3, -2]);
});

onEngines('a long sum does not drift', (t, gpu) => {
  const sum = gpu.createKernel(
    function () {
      return this.thread.y % 2 ? 0.1 : 0.3;
    },
    { output: [2001, 2000], reduce: 'sum' },
  )();
  t.true(Math.abs(sum / (2001 * 2000 * 0.2) - 1) < 1e-7);
});

test('a sum is the same on any number of threads', async (t) => {
  const sums = ({ GPU }) =>
    [[3000017], [1001, 777], [300]].map((output) =>
      new GPU({ mode: 'cpu' }).createKernel('function () { return Math.tan(this.thread.x + this.thread.y / 7); }', {
        output,
        reduce: 'sum',
      })(),
    );
  const [one, all] = await Promise.all(['1', '64'].map((GPURS_THREADS) => inProcess(sums, { env: { GPURS_THREADS } })));
  t.is(one.value.length, 3);
  t.deepEqual(one.value, all.value);
});

onEveryMode('checkBounds names the array, the index and the cell', (t, gpu) => {
  const kernel = gpu.createKernel(
    function (grid, shift) {
      const { x, y } = this.thread;
      return x < grid[0].length ? grid[y + (x === 2 ? shift : 0)][x] + this.constants.gains[x * shift] : 0;
    },
    { output: [40, 2], checkBounds: true, constants: { gains: [10, 20, 30] } },
  );
  const grid = [
    [1, 2, 3],
    [4, 5, 6],
  ];
  t.deepEqual(flat(kernel(grid, 0)[1]).slice(0, 4), [14, 15, 16, 0]);
  t.throws(() => kernel(grid, 1), { code: 'GPURS_BOUNDS', message: /index 2 .*`grid`.*length 2.*x = 2, y = 1, z = 0/ });
  t.throws(
    () =>
      kernel(
        [
          [1, 2],
          [3, 4],
        ],
        -1,
      ),
    { code: 'GPURS_BOUNDS', message: /index -1 .*`gains`.*x = 1/ },
  );
  t.is(kernel(grid, 0)[0][0], 11);
});

onEngines('checkBounds covers local arrays, flat reads and writes', (t, gpu) => {
  const run = (body, at) =>
    gpu.createKernel(`function (v, at) {\n${body} }`, { output: [1], checkBounds: true })(
      input([1, 2, 3, 4], [2, 2]),
      at,
    );
  for (const body of [
    'const a = [1, 2, 3, 4]; return a[at];',
    'const a = [1, 2, 3, 4]; a[at] = 1;',
    'const a = new Int8Array(4); a[at]++;',
    'const a = new Array(20); a[at * 5] = 1;',
    'const a = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]; return a[at * 3];',
    'const a = v; return a[at];',
  ]) {
    t.notThrows(() => run(body, 3));
    for (const at of [4, -1, NaN]) t.throws(() => run(body, at), { code: 'GPURS_BOUNDS', message: /`[av]`[^]*line 2/ });
  }
  t.is(run('const [a, b, c = 7] = v[at]; return a + b + c;', 1)[0], 14);
});

test('the settings of version 2 are stored', (t) => {
  const gpu = new GPU({ device: 'cpu' });
  const settings = { output: [3], format: Uint8Array, reduce: 'sum', checkBounds: true, timeout: 5000 };
  const json = JSON.parse(JSON.stringify(gpu.createKernel(identity, settings)));
  for (const stored of [json, require('./fixtures/stored-v2.json')]) {
    const opened = gpu.createKernel(stored);
    t.deepEqual([stored.version, opened([257, 2, 3]), opened.timeout], [2, 6, 5000]);
    t.throws(() => opened([1]), { code: 'GPURS_BOUNDS' });
  }
  t.is(gpu.createKernel(identity, { output: [3] }).toJSON().version, 1);
});
