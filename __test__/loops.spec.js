'use strict';
// What the CPU engine does for long loops: panels, stacked rows, and hoisting.
const test = require('ava');
const { GPU, input } = require('..');
const { onEngines } = require('./support/engines');
const { checkRandomLoops } = require('./support/loop-generator');
const { evaluate, flat } = require('./support/oracle');

const ON_CPU = ['cpu', 'cpu-f64'];
const digits = (length, Storage = ArrayBuffer) =>
  new Float32Array(new Storage(4 * length)).map((_, index) => (index * index + (index >> 7)) % 7);
const cells = (length, cell) => Array.from({ length }, (_, index) => cell(index));
const sum = (length, term) => cells(length, term).reduce((a, b) => a + b);

function scores(query, table) {
  let total = 0;
  for (let i = 0; i < query.length; i++) total += query[i] * table[this.thread.x][i];
  return total;
}

onEngines(
  'random loops over arrays agree with plain JavaScript',
  (t, gpu) => {
    for (let seed = 0; seed < 30; seed++) t.is(checkRandomLoops(seed, [gpu]), undefined);
  },
  ON_CPU,
);

test('a cell that walks along its own row does not gather', (t) => {
  const kernel = new GPU({ device: 'cpu' }).createKernel(scores, { output: [100] });
  t.deepEqual(kernel.explain(digits(50), input(digits(5000), [50, 100])).gathers, []);
});

onEngines(
  'rows of any length are read whole, and afresh at each call',
  (t, gpu) => {
    const kernel = gpu.createKernel(scores, { output: [70] });
    for (const length of [100, 3, 23, 24, 8191, 70000, 101]) {
      const [query, table] = [digits(length), digits(70 * length, SharedArrayBuffer)];
      for (const edit of [1, 2]) {
        table[length + 1] = edit;
        const expected = cells(70, (x) => sum(length, (i) => query[i] * table[x * length + i]));
        t.deepEqual(flat(kernel(query, input(table, [length, 70]))), expected, `${length}`);
      }
    }
  },
  ON_CPU,
);

onEngines(
  'a product of odd size is right in every tile',
  (t, gpu) => {
    const [width, height, depth] = [203, 301, 131];
    const [a, b] = [digits(height * depth), digits(depth * width)];
    const product = gpu.createKernel(
      function (a, b) {
        let total = 0;
        for (let i = 0; i < b.length; i++) total += a[this.thread.y][i] * b[i][this.thread.x];
        return total;
      },
      { output: [width, height] },
    );
    const cell = (at) => sum(depth, (i) => a[Math.floor(at / width) * depth + i] * b[i * width + (at % width)]);
    t.deepEqual(flat(product(input(a, [depth, height]), input(b, [width, depth]))), cells(width * height, cell));
  },
  ON_CPU,
);

onEngines(
  'products of rows are right for every element type, and where they are too long for a panel',
  (t, gpu) => {
    const product = gpu.createKernel(
      function (a, b) {
        let total = 0;
        for (let i = 0; i < b[0].length; i++) total += a[this.thread.y][i] * b[this.thread.x][i];
        return total;
      },
      { output: [70, 9], precision: 'double' },
    );
    const types = [Int8Array, Uint8Array, Int16Array, Uint16Array, Int32Array, Float32Array, Float64Array];
    for (const [Type, length] of [...types.map((Type) => [Type, 301]), [Float64Array, 70_000]]) {
      const [a, b] = [9, 70].map((rows) => Type.from(digits(rows * length), (digit) => digit - 3));
      const actual = product(input(a, [length, 9]), input(b, [length, 70]));
      const cell = (x, y) => sum(length, (i) => a[y * length + i] * b[x * length + i]);
      for (const y of [0, 8])
        t.deepEqual(
          flat(actual[y]),
          cells(70, (x) => cell(x, y)),
          Type.name,
        );
    }
  },
  ['cpu'],
);

onEngines(
  'a loop that depends on the row alone fails only if a cell reaches it',
  (t, gpu) => {
    const kernel = gpu.createKernel(
      function (wanted) {
        let turns = 0;
        if (wanted[this.thread.x] > 0) while (turns % 2 === 0) turns = (turns + 2 + 2 * this.thread.y) % 1000;
        return turns;
      },
      { output: [200, 2] },
    );
    const wanted = new Float32Array(200);
    t.deepEqual(flat(kernel(wanted)), Array(400).fill(0));
    wanted[150] = 1;
    t.throws(() => kernel(wanted), { code: 'GPURS_LOOP_LIMIT' });
  },
  ON_CPU,
);

onEngines(
  'loops that lack an axis run once for it, whatever their results are',
  (t, gpu) => {
    const source = `function (a) {
      const { x, y, z } = this.thread;
      let ofRow = this.output.x, isOdd = false, ofColumn = 0, ofAll = 0;
      for (const value of a[y]) { ofRow += value + z; isOdd = isOdd !== (value === 1); }
      for (const row of a) ofColumn += row[x];
      for (const value of a[0]) ofAll += value;
      return (isOdd ? ofRow : -ofRow) * 1000 + ofColumn - ofAll + a[y][x];
    }`;
    const kernel = gpu.createKernel(source);
    for (const output of [[70, 41], [33, 50, 3], [5]]) {
      const args = [input(digits(70 * 50), [70, 50])];
      t.deepEqual(flat(kernel.setOutput(output)(...args)), flat(evaluate(source, { output }, args)));
      t.regex(kernel.explain().ir, /what does not depend on x/);
    }
  },
  ON_CPU,
);
