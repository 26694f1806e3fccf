'use strict';
const test = require('ava');
const { GPU, input } = require('..');
const { glTest, onEngines, onEveryMode, onTextureEngines } = require('./support/engines');
const { flat } = require('./support/oracle');
const { endless, spin } = require('./support/endless');

const adder = (gpu, settings) =>
  gpu.createKernel(
    function (a, b) {
      return a[this.thread.x] + b[this.thread.x];
    },
    { output: [3], ...settings },
  );
const scaler = (gpu) =>
  gpu.createKernel(
    function (v, factor) {
      return v[this.thread.x] * factor;
    },
    { output: [3] },
  );

onEveryMode('a function is traced once, and again when its constants change', async (t, gpu) => {
  const add = adder(gpu, { asyncMode: true });
  let traces = 0;
  const fibonacci = gpu.createPipeline(
    function (a, b) {
      traces++;
      for (let step = 0; step < this.constants.steps; step++) [a, b] = [b, add(a, b)];
      return { last: b, pair: [a, b] };
    },
    { constants: { steps: 10 } },
  );
  t.is(fibonacci.plan, null);
  const [first, second] = await Promise.all([
    fibonacci([0, 1, 0], [1, 0, 0]),
    fibonacci(input([1, 1, 1], [3]), Int8Array.of(1, 1, 1)),
  ]);
  t.deepEqual(first, {
    last: Float32Array.of(89, 55, 0),
    pair: [Float32Array.of(55, 34, 0), Float32Array.of(89, 55, 0)],
  });
  t.deepEqual([second.last[0], traces], [144, 1]);
  t.deepEqual(flat((await fibonacci.setConstants({ steps: 0 })([1, 2, 3], [4, 5, 6])).pair), [1, 2, 3, 4, 5, 6]);
  t.deepEqual([traces, add.pipeline, flat(await add([1, 1, 1], [1, 2, 3]))], [2, false, [2, 3, 4]]);
});

onEveryMode('what a trace reads is frozen, and arguments are read at the call', async (t, gpu) => {
  const [add, scale, offsets] = [adder(gpu), scaler(gpu), [0, 0, 0]];
  const pipeline = gpu.createPipeline((v, factor) => {
    for (const offset of [1, 1, 10]) v = add(v, offsets.fill(offset));
    return [scale(v, factor), scale.setOutput([2])(v, 2)];
  });
  const values = [1, 2, 3];
  const calls = [pipeline(values, 3), pipeline(values.fill(0), 0.5)];
  offsets.fill(NaN);
  calls.push(pipeline(values, 1));
  t.deepEqual((await Promise.all(calls)).map(flat), [
    [39, 42, 45, 26, 28],
    [6, 6, 6, 24, 24],
    [12, 12, 12, 24, 24],
  ]);
});

onEveryMode('kernel maps, vectors, reductions and a picture', async (t, gpu) => {
  const split = gpu.createKernelMap(
    {
      pairs: function pair(v) {
        return [v, 1];
      },
    },
    'function (v) { return pair(v[this.thread.x])[0] * 2; }',
    { output: [3] },
  );
  const most = gpu.createKernel(
    function (v) {
      return v[this.thread.x];
    },
    { output: [3], reduce: 'max' },
  );
  const paint = gpu.createKernel(
    function (v, pairs, top) {
      this.color(v[this.thread.x] / top, pairs[0][1], 0);
    },
    { output: [3, 1], graphical: true },
  );
  const pipeline = gpu.createPipeline((v) => {
    const parts = split(v);
    const top = most(parts.result);
    return { parts, top, pixels: paint(parts.result, parts.pairs, top) };
  });
  const { parts, top, pixels } = await pipeline([0, 4, 4]);
  t.deepEqual([flat(parts.result), flat(parts.pairs), top], [[0, 8, 8], [0, 1, 4, 1, 4, 1], 8]);
  t.deepEqual(pixels, Uint8ClampedArray.of(0, 255, 0, 255, 255, 255, 0, 255, 255, 255, 0, 255));
  t.deepEqual(paint.getPixels(), pixels);
  t.is(await gpu.createPipeline((v) => void paint(v, [[0, 0]], 1))([1, 0, 0]), undefined);
  t.is(paint.getPixels()[0], 255);
});

onEveryMode('later steps see what Atomics changed, in an argument or in a result', async (t, gpu) => {
  const zeros = gpu.createKernel(() => 0, { output: [3], format: 'Int32Array' });
  const count = gpu.createKernel(
    function (bins) {
      Atomics.add(bins, this.thread.x % 3, 1);
    },
    { output: [10] },
  );
  const add = adder(gpu);
  const pipeline = gpu.createPipeline((total) => {
    const own = zeros();
    [total, total, own].forEach((bins) => count(bins));
    return add(total, own);
  });
  const total = new Int32Array(3);
  t.deepEqual((await Promise.all([pipeline(total), pipeline(total)])).map(flat), [
    [12, 9, 9],
    [20, 15, 15],
  ]);
  t.deepEqual([...total], [16, 12, 12]);
});

onEngines('each call and each step draws its own random numbers', async (t, gpu) => {
  const draw = gpu.createKernel(() => Math.random(), { output: [1], randomSeed: 4 });
  const expected = flat([draw(), draw(), draw(), draw()]);
  draw.setRandomSeed(4);
  const pipeline = gpu.createPipeline(() => [draw(), draw()]);
  t.deepEqual(flat([await pipeline(), await pipeline()]), expected);
});

onTextureEngines('a texture is an argument, and a destroyed pipeline holds nothing', async (t, gpu, engine) => {
  const [add, source] = [adder(gpu), adder(gpu, { pipeline: true })];
  const pipeline = gpu.createPipeline((v) => add(add(v, v), [1, 1, 1]));
  const call = pipeline(source([1, 2, 3], [0, 0, 0]));
  [add, source].forEach((kernel) => kernel.destroy());
  await pipeline.destroy();
  t.deepEqual(flat(await call), [3, 5, 7]);
  const [executorKind, backend] = engine === 'gl' ? ['fused-encoder', 'gpu'] : ['fused-threaded', 'cpu'];
  t.like(pipeline.pipeline, { executorKind, backend, fallbackReason: null, destroyed: true });
  t.like(gpu.memoryUsage(), { programs: 0, textures: 0 });
  await t.throwsAsync(pipeline([1]), { message: 'pipeline has been destroyed' });
});

onTextureEngines('a timeout or a signal stops a pipeline', async (t, gpu, engine) => {
  const { output, turns } = endless(engine);
  const kernel = gpu.createKernel(spin, { output });
  for (const settings of [{ timeout: 30 }, { signal: AbortSignal.timeout(30) }])
    await t.throwsAsync(gpu.createPipeline((n) => kernel(n), settings)(turns), { code: 'GPURS_TIMEOUT' });
});

glTest('a step that its device cannot run falls back', async (t) => {
  const gpu = new GPU({ device: 'cpu' }).addNativeFunction('twice', 'float twice(float v) { return 2.0 * v; }');
  const [add, native] = [
    adder(gpu),
    gpu.createKernel('function (v) { return twice(v[this.thread.x]); }', { output: [3] }),
  ];
  const pipeline = gpu.createPipeline((v) => add(native(add(v, v)), v));
  t.deepEqual(flat(await pipeline([1, 2, 3])), [5, 10, 15]);
  t.regex(pipeline.fallbackReason, /GLSL/);
});

test('threads: false keeps to one thread', async (t) => {
  const gpu = new GPU({ mode: 'webasm' });
  const add = adder(gpu);
  const pipeline = gpu.createPipeline((v) => add(v, v), { threads: false });
  t.deepEqual(
    [flat(await pipeline([1, 2, 3])), pipeline.executorKind, pipeline.backend],
    [[2, 4, 6], 'fused-sync', 'webasm'],
  );
});

test('each rule of tracing names itself', async (t) => {
  const gpu = new GPU({ device: 'cpu' });
  const [add, { random }] = [adder(gpu), Math];
  let stale;
  await gpu.createPipeline((v) => (stale = add(v, v)))([1]);
  for (const [orchestrate, message] of [
    [(v) => v[0], /cannot be read/],
    [(v) => add(v, v).toArray(), /cannot be read/],
    [(v) => ({ ...v }), /cannot be read/],
    [(v) => (v > 0 ? v : v), /arithmetic or conditions/],
    [(v) => `${v}`, /arithmetic or conditions/],
    [(v) => add(v, [Math.random()]), /Math\.random/],
    [(v) => adder(new GPU({ device: 'cpu' }))(v, v), /same GPU instance/],
    [(v) => adder(gpu, { output: null })(v, v), /fixed output size/],
    [(v) => add(v, stale), /different trace/],
    [(v) => add(v), /not enough arguments/],
    [async (v) => v, /must be synchronous/],
    [(v) => Promise.resolve([v]), /must be synchronous/],
    ...[undefined, 3, [1], {}, new Map()].map((result) => [() => result, /must return a handle/]),
  ])
    await t.throwsAsync(gpu.createPipeline(orchestrate)([1]), { code: 'GPURS_ARGUMENT', message });
  t.throws(() => gpu.createPipeline('text'), { message: /orchestration function/ });
  t.deepEqual([Math.random === random, add([1], [2])[0]], [true, 3]);
});

onEngines('combined kernels are steps too', async (t, gpu) => {
  const add = adder(gpu);
  const triple = gpu.combineKernels(add, (v) => add(add(v, v), v));
  t.deepEqual(flat(await gpu.createPipeline((v) => triple(triple(v)))([1, 2, 3])), [9, 18, 27]);
});

onTextureEngines('a pipeline holds each array once', async (t, gpu) => {
  const weights = [1, 2].map((value) => new Float32Array(1000).fill(value));
  const add = adder(gpu);
  const network = gpu.createPipeline((v) => {
    for (let layer = 0; layer < 100; layer++)
      v = add(v, layer % 4 < 2 ? weights[layer % 2] : input(weights[layer % 2].slice(), [1000]));
    return v;
  });
  t.is((await network([0, 0, 0]))[0], 150);
  t.is(gpu.memoryUsage().textureBytes, 8000);
});
