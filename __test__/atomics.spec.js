'use strict';
const { once } = require('node:events');
const { Worker } = require('node:worker_threads');
const test = require('ava');
const { GPU } = require('..');
const { onEngines, onEveryMode } = require('./support/engines');

const tally = (gpu, settings) =>
  gpu.createKernel(
    function (bins) {
      Atomics.add(bins, this.thread.x % 3, 1);
    },
    { output: [3000], ...settings },
  );

onEveryMode('each operation changes its word, and gives the word from before', (t, gpu) => {
  function change(words) {
    const results = [
      Atomics.add(words, 0, 2 ** 32 + 5),
      Atomics.sub(words, 1, 13),
      Atomics.and(words, 2, 6),
      Atomics.or(words, 3, -4),
      Atomics.xor(words, 4, 6),
      Atomics.exchange(words, 5, 7.9),
      Atomics.compareExchange(words, 6, 12, 1),
      Atomics.compareExchange(words, 7, 11, 1),
      Atomics.store(words, 8, -2.5),
      Atomics.load(words, 1),
      words[3],
    ];
    for (let index = 0; index < 11; index++) Atomics.store(words, 9 + index, results[index] / 2);
  }
  for (const Type of [Int32Array, Uint32Array]) {
    const [words, expected] = [new Type(20).fill(12), new Type(20).fill(12)];
    gpu.createKernel(change, { output: [1] })(words);
    change(expected);
    t.deepEqual(words, expected);
  }
});

onEngines('every cell counts once, in every shape of output', (t, gpu) => {
  const kernel = gpu.createKernel(function (v, bins) {
    Atomics.add(bins, 0, 1);
    // The reads at the edges make the CPU engine try a step again.
    if (v[this.thread.x - 1] + v[this.thread.x + 1] >= 0) Atomics.add(bins, 1, 2);
  });
  for (const output of [[300007], [1001, 3], [3, 1001, 2], [77, 5]]) {
    const [bins, cells] = [new Int32Array(2), output.reduce((a, b) => a * b)];
    kernel.setOutput(output)(new Float32Array(output[0]), bins);
    t.deepEqual([...bins], [cells, 2 * cells]);
  }
});

onEveryMode('a counter hands out each place once', (t, gpu) => {
  const [count, found] = [new Uint32Array(1), new Int32Array(20000)];
  const compact = function (count, found) {
    if (this.thread.x % 5 === 0) Atomics.store(found, Atomics.add(count, 0, 1), this.thread.x);
  };
  gpu.createKernel(compact, { output: [100000] })(count, found);
  t.is(count[0], 20000);
  t.deepEqual(
    found.sort(),
    found.map((_, index) => 5 * index),
  );
});

onEveryMode('a write out of range does nothing, and leaves the rest of the buffer alone', (t, gpu) => {
  const whole = new Int32Array(4);
  const kernel = gpu.createKernel(
    function (part) {
      return Atomics.add(part, this.thread.x - 2, 1);
    },
    { output: [6] },
  );
  t.deepEqual([...kernel(whole.subarray(1, 3))], [0, 0, 0, 0, 0, 0]);
  t.deepEqual([...whole], [0, 1, 1, 0]);
  t.notThrows(() => kernel(new Int32Array(0)));
});

onEngines('a call that fails changes nothing', (t, gpu) => {
  const bins = Int32Array.of(5, 5);
  t.throws(() => tally(gpu, { checkBounds: true })(bins), { code: 'GPURS_BOUNDS', message: /index 2 .*`bins`/ });
  t.deepEqual([...bins], [5, 5]);
});

onEngines('an async call updates the array when it resolves', async (t, gpu) => {
  const bins = new Int32Array(3);
  const call = tally(gpu).exec(bins);
  t.deepEqual([...bins], [0, 0, 0]);
  bins.fill(9);
  await call;
  t.deepEqual([...bins], [1000, 1000, 1000]);
});

onEngines('calls in flight that count into one array lose no counts', async (t, gpu) => {
  const [bins, a, b] = [new Int32Array(3), tally(gpu), tally(gpu)];
  await Promise.all([a.exec(bins), b.exec(bins), a.exec(bins), b.exec(bins)]);
  const calls = [a.exec(bins), b.exec(bins), a.exec(bins)];
  tally(gpu)(bins);
  await Promise.all(calls);
  t.deepEqual([...bins], [8000, 8000, 8000]);
});

test('threads that count into shared memory lose no counts', async (t) => {
  const bins = new Int32Array(new SharedArrayBuffer(12));
  const script = `const { GPU } = require(${JSON.stringify(require.resolve('..'))});
    const count = (${tally})(new GPU({ device: 'cpu' }));
    for (let call = 0; call < 200; call++) count(require('node:worker_threads').workerData);`;
  await Promise.all([1, 2, 3].map(() => once(new Worker(script, { eval: true, workerData: bins }), 'exit')));
  t.deepEqual([...bins], [6e5, 6e5, 6e5]);
});

test('what cannot hold the outcome is refused', (t) => {
  const gpu = new GPU({ device: 'cpu' });
  const texture = gpu.createKernel(() => 0, { output: [3], format: 'Int32Array', pipeline: true })();
  for (const bins of [texture, [2 ** 30, 0, 0]])
    t.throws(() => tally(gpu)(bins), { code: 'GPURS_ARGUMENT', message: /Int32Array/ });
  const bins = new Int32Array(1);
  const twice = gpu.createKernel((a, b) => Atomics.add(a, 0, 1) + Atomics.add(b, 0, 1), { output: [1] });
  t.throws(() => twice(bins, bins), { code: 'GPURS_ARGUMENT', message: /same memory/ });
});
