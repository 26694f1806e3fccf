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

const first = (gpu) => gpu.createKernel((values) => values[0], { output: [1] });

onEveryMode("later steps see a change under any name, and a pipeline's other arrays stay frozen", async (t, gpu) => {
  const buffer = new ArrayBuffer(24);
  const [bins, bytes, apart] = [new Int32Array(buffer, 0, 3), new Uint8Array(buffer, 4), new Int32Array(buffer, 12)];
  const [count, read] = [tally(gpu).setOutput([3]), first(gpu)];
  const pipeline = gpu.createPipeline(
    (given) => (count(bins), [read(bins), read(bytes), read(given), read(new Int16Array(1))]),
  );
  t.deepEqual(
    (await pipeline(bins.subarray(2))).map(([value]) => value),
    [1, 1, 1, 0],
  );
  bins.fill(10);
  t.deepEqual(
    pipeline.run(apart.fill(7)).map(([value]) => value),
    [11, 11, 7, 0],
  );
});

onEngines('a queued call keeps its argument beside the array that it changes', async (t, gpu) => {
  const buffer = new ArrayBuffer(20);
  const [data, bins] = [new Int32Array(buffer, 0, 3), new Int32Array(buffer, 12, 2)];
  const count = gpu.createKernel('function (d, b) { Atomics.add(b, d[this.thread.x], 1); }', { output: [3] });
  const calls = [count.exec(data, bins), count.exec(data, bins)];
  data.fill(1);
  await Promise.all(calls);
  t.deepEqual([...data, ...bins], [1, 1, 1, 6, 0]);
});

onEngines('rows, bytes and uploads of an array see the calls before them', async (t, gpu) => {
  const [bins, count] = [new Int32Array(3), tally(gpu).setOutput([3])];
  const nested = gpu.createKernel((rows) => rows[0][0], { output: [1] });
  const reads = [
    () => nested.exec([bins]),
    () => first(gpu).exec(new Uint8Array(bins.buffer)),
    () => gpu.upload(bins).toArray(),
  ];
  const results = reads.map((read) => (count.exec(bins), read()));
  t.deepEqual(
    (await Promise.all(results)).map(([value]) => value),
    [1, 2, 3],
  );
});

onEngines('a kernel cannot have the array that it changes under a second name', async (t, gpu) => {
  const bins = new Int32Array(2);
  const kernel = gpu.createKernel('function (p, q) { Atomics.store(p, 0, 5); return q.length; }', { output: [1] });
  const zeros = gpu.createKernel(() => 0, { output: [1], format: 'Int32Array' });
  const refusal = { code: 'GPURS_ARGUMENT', message: /same memory/ };
  for (const other of [bins, new Uint8Array(bins.buffer, 7), [bins]]) {
    t.throws(() => kernel(bins, other), refusal);
    await t.throwsAsync(kernel.exec(bins, other), refusal);
  }
  t.throws(gpu.createPipeline(() => ((own) => kernel(own, own))(zeros())).run, refusal);
  t.is(kernel(bins.subarray(0, 1), bins.subarray(1))[0], 1);
});

test('thousands of calls on one array do not overflow the stack, whether they end or are stopped', async (t) => {
  const gpu = new GPU({ device: 'cpu' });
  const [bins, controller] = [new Int32Array(3), new AbortController()];
  const kernels = [1, 2, 3].map(() => tally(gpu).setOutput([3]));
  const start = () => Array.from({ length: 12000 }, (_, index) => kernels[index % 3].exec(bins));
  const calls = start();
  t.is(first(gpu)(bins)[0], 12000);
  kernels.forEach((kernel) => kernel.setSignal(controller.signal));
  calls.push(...start());
  controller.abort();
  const ended = (await Promise.allSettled(calls)).filter(({ status }) => status === 'fulfilled');
  t.is(bins[0], ended.length);
  t.like(gpu.memoryUsage(), { pendingCalls: 0, textures: 0 });
});

onEveryMode('a call that is stopped, or fails in a later step, changes nothing', (t, gpu, engine) => {
  const bins = new Int32Array(3);
  const [count, strict] = [tally(gpu), gpu.createKernel((values) => values[9], { output: [1], checkBounds: true })];
  t.throws(() => gpu.createPipeline((v) => (count(v), strict(v))).run(bins), { code: 'GPURS_BOUNDS' });
  const endless = 'function (bins) { Atomics.add(bins, 0, 1); let n = 1; while (n > 0) n = (n + bins[1]) | 0; }';
  if (engine.startsWith('cpu'))
    t.throws(() => gpu.createKernel(endless, { output: [1] })(bins), { code: 'GPURS_LOOP_LIMIT' });
  t.deepEqual([...bins], [0, 0, 0]);
});
