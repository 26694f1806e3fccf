'use strict';
const vm = require('node:vm');
const { input } = require('..');
const { onEngines, onTextureEngines } = require('./support/engines');
const { flat } = require('./support/oracle');

const reader = (gpu) =>
  gpu.createKernel(
    function (values) {
      return values[this.thread.x];
    },
    { output: [2] },
  );
const gridReader = (gpu) =>
  gpu.createKernel(
    function (grid) {
      return grid[this.thread.y][this.thread.x];
    },
    { output: [2, 2] },
  );

function detached(array) {
  structuredClone(array, { transfer: [array.buffer] });
  return array;
}

onEngines('containers and sizes may change from call to call', (t, gpu) => {
  const read = reader(gpu);
  const shared = new Int32Array(new SharedArrayBuffer(8)).fill(-4);
  const values = [
    [1, 2],
    Float32Array.of(3.5),
    Buffer.from([9, 200, 6]).subarray(1),
    shared,
    input([7, 8, 9], { x: 3 }),
    [true, false],
    vm.runInNewContext('Uint16Array.of(5, 6)'),
  ];
  t.deepEqual(
    values.map((value) => flat(read(value))),
    [
      [1, 2],
      [3.5, 0],
      [200, 6],
      [-4, -4],
      [7, 8],
      [1, 0],
      [5, 6],
    ],
  );
});

onEngines('a number may be whole in one call and not in the next', (t, gpu) => {
  const kernel = gpu.createKernel(
    function (n) {
      return [n & 7, n % 2];
    },
    { output: [1] },
  );
  for (const n of [3, 2.5, -9, 2 ** 31 + 5, 0.25, 4]) t.deepEqual(flat(kernel(n)), [n & 7, n % 2]);
});

onEngines('sizes may keep growing', (t, gpu) => {
  const last = gpu.createKernel(function (log, n) {
    return log[n - 1 - this.thread.x];
  });
  for (let n = 1; n < 400; n += 7)
    t.deepEqual(
      flat(
        last.setOutput([n])(
          Array.from({ length: n }, (_, index) => index),
          n,
        ),
      ),
      Array.from({ length: n }, (_, index) => n - 1 - index),
    );
});

onEngines('edits between calls are seen, in arguments, in results passed back and in constants', (t, gpu) => {
  const copy = gridReader(gpu);
  const plain = [
    [1, 2],
    [3, 4],
  ];
  const rows = copy(plain);
  plain[1][1] = 5;
  t.deepEqual(flat(copy(plain)), [1, 2, 3, 5]);
  rows[0][0] = 9;
  t.deepEqual(flat(copy(rows)), [9, 2, 3, 4]);
  rows.reverse();
  t.deepEqual(flat(copy(rows)), [3, 4, 9, 2]);

  const constants = { table: [1, 2], scale: 2 };
  const kernel = gpu.createKernel(
    function () {
      return this.constants.table[1] * this.constants.scale;
    },
    { output: [1], constants },
  );
  t.is(kernel()[0], 4);
  constants.table[1] = 10;
  t.is(kernel()[0], 20);
  t.is(kernel.setConstants({ table: Int8Array.of(0, 3), scale: 0.5 })()[0], 1.5);
});

onEngines('results have the shapes of gpu.js, and a flat one owns its buffer', (t, gpu) => {
  const run = (source, output) => gpu.createKernel(source, { output })();
  const f = (...numbers) => Float32Array.from(numbers);
  t.is(run('function () { return 1; }', { x: 3 }).buffer.byteLength, 12);
  t.deepEqual(run('function () { return this.thread.y; }', [1, 2]), [f(0), f(1)]);
  t.deepEqual(run('function () { return this.thread.z; }', [2, 1, 2]), [[f(0, 0)], [f(1, 1)]]);
  t.deepEqual(run('function () { return [this.thread.x, 7]; }', [2, 1]), [[f(0, 7), f(1, 7)]]);
});

onEngines('with no output, there is a cell for each element', (t, gpu) => {
  t.deepEqual(
    flat(
      gpu.createKernel(function (m) {
        return -m[this.thread.y][this.thread.x];
      })([
        [1, 2, 3],
        [4, 5, 6],
      ]),
    ),
    [-1, -2, -3, -4, -5, -6],
  );
});

onEngines('an Input may be read with fewer or more indices, as in gpu.js', (t, gpu) => {
  const values = input(Float32Array.of(1, 2, 3, 4, 5, 6), [2, 3]);
  t.deepEqual(flat(reader(gpu).setOutput([7])(values)), [1, 2, 3, 4, 5, 6, 0]);
  t.deepEqual(flat(gridReader(gpu)(input([1, 2], [2]))), [1, 2, 0, 0]);
  t.deepEqual(flat(gridReader(gpu)(input([1, 2, 3, 4], [2, 2, 1]))), [1, 2, 3, 4]);
});

onEngines('an output past the limit on work groups is filled to its end', (t, gpu) => {
  const result = gpu.createKernel(
    function () {
      return this.thread.x % 1000;
    },
    { output: [17_000_003] },
  )();
  t.deepEqual([result[16_776_959], result[16_776_961], result.at(-1)], [959, 961, 2]);
});

const BAD_ARGUMENTS = [
  [[], /not enough arguments.*`grid`/],
  [[[[1]], 2], /too many arguments/],
  [['abc'], /a string \(the argument `grid`\)/],
  [[null], /`grid` is null/],
  [[undefined], /`grid` is undefined/],
  [[{}], /an object \(the argument `grid`\)/],
  [[new BigInt64Array(1)], /`grid` is an object \(BigInt64Array\)/],
  [[[[1, 2], [3]]], /`grid`\[1\] has length 1/],
  [[[[1, 2], 3]], /`grid`\[1\] is 3/],
  [
    [
      [
        [1, 2],
        [3, '4'],
      ],
    ],
    /`grid`\[1\]\[1\] is the string "4"/,
  ],
  [[[[1, null]]], /`grid`\[0\]\[1\] is null/],
  [[[new Array(2)]], /`grid`\[0\]\[0\] is undefined/],
  [[[[[[[1]]]]]], /more than 4 dimensions/],
  [[detached(new Float32Array(4))], /`grid` has a detached buffer/],
  [[[new Float32Array(2), detached(new Float32Array(2))]], /`grid`\[1\] has a detached buffer/],
  [[Object.assign(input([1, 2], [2]), { size: [2, 5] })], /`grid` size 2 does not match 2 \* 5/],
  [[{ width: 2, height: 2, data: new Uint8Array(3) }], /`grid` has 3 bytes/],
];

onEngines('a bad argument is named, and the kernel still works', (t, gpu) => {
  const kernel = gridReader(gpu);
  for (const [args, message] of BAD_ARGUMENTS) {
    t.throws(() => kernel(...args), { instanceOf: Error, code: 'GPURS_ARGUMENT', message });
    t.deepEqual(
      flat(
        kernel([
          [1, 2],
          [3, 4],
        ]),
      ),
      [1, 2, 3, 4],
    );
  }
});

onEngines('a bad setting is named', (t, gpu) => {
  const cases = [
    [{}, /no `output`/],
    [{ output: [] }, /output is empty/],
    [{ output: [0] }, /output\[0\]/],
    [{ output: [2, 1.5] }, /output\[1\]/],
    [{ output: [1, 1, 1, 1] }, /4 dimensions/],
    [{ output: 5 }, /output not an array/],
    [{ output: [2], graphical: true }, /2 dimensions/],
    [{ output: [1], precision: 'half' }, /`precision`/],
    [{ output: [1], loopMaxIterations: 'many' }, /`loopMaxIterations`/],
    [{ output: [1], reduce: 'mean' }, /`reduce`/],
    [{ output: [1, 1], reduce: 'sum', graphical: true }, /`reduce`/],
    [{ output: [1], format: 'Int64Array' }, /`format`/],
    [{ output: [1], timeout: '1s' }, /`timeout`/],
    [{ output: [1], randomSeed: 'x' }, /`randomSeed`/],
    [{ output: [1], functions: [Math.abs] }, /no source/],
    [{ output: [1], functions: [3] }, /added function/],
    [{ output: [1], constants: { gain: 'loud' } }, /constant `gain`/],
    [{ output: [1], constants: { gain: [[1], [2, 3]] } }, /constant `gain`\[1\]/],
  ];
  for (const [settings, message] of cases) {
    t.throws(
      () =>
        gpu.createKernel(function () {
          return this.constants.gain;
        }, settings)(),
      { code: 'GPURS_ARGUMENT', message },
    );
  }
});

onEngines('a getter that detaches or re-enters cannot make a kernel read other memory', (t, gpu) => {
  const add = gpu.createKernel(
    function (a, b) {
      return a[this.thread.x] + b[0];
    },
    { output: [64] },
  );
  const victim = new Float32Array(64).fill(1);
  const getter = (get) => Object.defineProperty([0], 0, { get });
  t.is(
    add(
      victim,
      getter(() => add([5], [6])[0]),
    )[63],
    12,
  );
  let reads = 0;
  t.throws(
    () =>
      add(
        victim,
        getter(() => (reads++ === 0 ? detached(victim).length : 0)),
      ),
    { code: 'GPURS_ARGUMENT', message: /detached/ },
  );
});

onTextureEngines('a deleted texture is refused', (t, gpu) => {
  const texture = reader(gpu).setPipeline(true)([1, 2]);
  texture.delete();
  texture.delete();
  t.throws(() => reader(gpu)(texture), { code: 'GPURS_ARGUMENT', message: /`values` has been deleted/ });
  t.throws(() => texture.toArray(), { code: 'GPURS_ARGUMENT' });
});

onEngines('a boolean far into a nested array is still a boolean', (t, gpu) => {
  const kernel = gpu.createKernel('function (m) { const v = m[1][this.thread.x]; return v === true ? 9 : +v; }', {
    output: [2],
  });
  const withLastRow = (row) => [...kernel([[1, 2], row])];
  const rows = [[3, 1], [3, true], Float32Array.of(3, 1), [true, 1, 5], [3, 1]];
  t.deepEqual(rows.map(withLastRow).join(' '), '3,1 3,9 3,1 9,1 3,1');
  t.throws(() => withLastRow([3, 1, 5]), { code: 'GPURS_ARGUMENT', message: /rows must be equally long/ });
});
