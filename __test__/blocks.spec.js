'use strict';
// Scan, sort, filter and top-k against plain JavaScript.
const { Texture, input } = require('..');
const { ELEMENTS } = require('../lib/data/arrays');
const { isEs, onEngines, onEveryMode } = require('./support/engines');
const { difference, randomSource } = require('./support/oracle');

const ODD_FLOATS = [NaN, -0, 0, Infinity, -Infinity, 1e-42, -5e-324, 3e38];
/** Around the sizes at which an engine changes its method. Each type gets the short ones, and one long one. */
const SHORT = [0, 1, 2, 16, 17, 300];
const LONG = { gl: 4100, dev: 4100, cpu: 140001, 'cpu-f64': 70001 };

/** Half of the arrays have many ties. */
function randomArray(Type, length, random, { hasOddFloats = true } = {}) {
  const range = random() < 0.5 ? 40 : 2 ** 33;
  const isFloat = Type.name.startsWith('Float');
  return Type.from({ length }, () => {
    if (isFloat && hasOddFloats && random() < 0.1) return ODD_FLOATS[Math.floor(random() * ODD_FLOATS.length)];
    return range === 40 ? Math.floor((random() - 0.3) * range) : (random() - 0.5) * range;
  });
}

/** Runs `check` on seeded arrays of every type. */
function forArrays(title, check, settings) {
  onEveryMode(title, (t, gpu, engine) => {
    const random = randomSource(title.length);
    for (const { Type } of Object.values(ELEMENTS)) {
      for (const length of [...SHORT, LONG[engine]]) {
        const values = randomArray(Type, length, random, settings);
        const before = values.slice();
        const same = (actual, expected, tolerance) => {
          t.is(actual.constructor, expected.constructor);
          t.is(difference(actual, Array.from(expected), { tolerance }), undefined, `${Type.name} of ${length}`);
        };
        check({ t, gpu, engine, values, random, same });
        same(values, before);
      }
    }
  });
}

const indicesOf = (values) => Uint32Array.from(values.keys());

forArrays('sort and argsort order as a typed array does, and stably', ({ gpu, values, same }) => {
  const sorted = values.slice().sort();
  same(gpu.sort(values), sorted);
  const name = (value) => (Object.is(value, -0) ? '-0' : value);
  const rankOf = new Map(Array.from(sorted, (value, rank) => [name(value), rank]));
  const ranks = Array.from(values, (value) => rankOf.get(name(value)));
  same(
    gpu.argsort(values),
    indicesOf(values).sort((a, b) => ranks[a] - ranks[b] || a - b),
  );
});

forArrays('filter keeps what a mask of any type says', ({ gpu, values, random, same }) => {
  const { Type } = Object.values(ELEMENTS)[Math.floor(random() * 9)];
  const mask = randomArray(Type, values.length, random).map((value) => (random() < 0.5 ? value : 0));
  same(
    gpu.filter(values, mask),
    values.filter((_, index) => mask[index]),
  );
});

forArrays('topK takes the largest, ties by index, and no NaN', ({ gpu, values, same }) => {
  const numbers = indicesOf(values).filter((index) => !Number.isNaN(values[index]));
  const order = numbers.sort((a, b) => values[b] - values[a] || a - b);
  for (const k of [0, 7, Infinity]) {
    const top = gpu.topK(values, k);
    same(top.indices, order.slice(0, k));
    same(
      top.values,
      values.constructor.from(order.slice(0, k), (index) => values[index]),
    );
  }
});

forArrays(
  'scan gives running sums, which wrap as in the array',
  ({ t, gpu, engine, values, same }) => {
    const Type = values.constructor;
    if (engine === 'gl' && isEs && Type === Float64Array && values.length > 0)
      return t.throws(() => gpu.scan(values), { code: 'GPURS_DEVICE', message: /float64/ });
    const isFloat = Type.name.startsWith('Float');
    // Sums of one sign, so that a relative tolerance means something.
    const terms = isFloat ? values.map(Math.abs) : values;
    const sum = new (isFloat ? Float64Array : Type)(1);
    const sums = terms.map((value) => ((sum[0] += value), sum[0]));
    const tolerance = { Float32Array: 2e-7, Float64Array: 1e-13 }[Type.name];
    same(gpu.scan(terms), sums, tolerance);
    same(
      gpu.scan(terms, { exclusive: true }),
      sums.map((_, index) => sums[index - 1] ?? 0),
      tolerance,
    );
  },
  { hasOddFloats: false },
);

onEveryMode('a scan of floats recovers from an overflow, and keeps infinities and NaN', (t, gpu) => {
  const sums = gpu.scan(Float32Array.of(3e38, 3e38, -3e38, Infinity, 1, -Infinity));
  t.deepEqual([...sums], [3e38, Infinity, 3e38, Infinity, Infinity, NaN].map(Math.fround));
});

onEveryMode('a block reads any container flat, and may keep its result on the device', (t, gpu) => {
  const rows = [Int16Array.of(4, 3), Int16Array.of(2, 1)];
  for (const values of [rows, input(Int16Array.of(4, 3, 2, 1), [2, 2]), gpu.upload(rows)])
    t.deepEqual([...gpu.sort(values)], [1, 2, 3, 4]);
  t.deepEqual([...gpu.filter([1, 2, 3], [true, false, true]), ...gpu.filter([7], [1e-60])], [1, 3, 7]);
  const kept = gpu.filter(Uint8ClampedArray.of(200, 9, 100), [1, 0, 1], { pipeline: true });
  t.true(kept instanceof Texture);
  t.deepEqual(gpu.scan(kept), Uint8ClampedArray.of(200, 255));
  t.deepEqual(gpu.filter(Int8Array.of(1), [0], { pipeline: true }).toArray(), new Int8Array(0));
});

onEveryMode('blocks are steps of a pipeline, whose lengths may change from call to call', async (t, gpu) => {
  const isOdd = gpu.createKernel(
    function (v) {
      return v[this.thread.x] & 1;
    },
    { output: [5] },
  );
  const summary = gpu.createKernel((v) => [v.length, v.length > 0 ? v[0] : -1], { output: [1], flat: true });
  const pipeline = gpu.createPipeline((v, k) => {
    const odd = gpu.filter(v, isOdd(v));
    const top = gpu.topK(odd, k);
    return { sums: gpu.scan(gpu.sort(odd)), indices: top.indices, summary: summary(top.values) };
  });
  t.deepEqual(await pipeline(Int32Array.of(5, 2, 9, 1, 4), 2), {
    sums: Int32Array.of(1, 6, 15),
    indices: Uint32Array.of(1, 0),
    summary: Float32Array.of(2, 9),
  });
  t.deepEqual(pipeline.run(Uint8Array.of(2, 2, 2, 2, 2), 3), {
    sums: new Uint8Array(0),
    indices: new Uint32Array(0),
    summary: Float32Array.of(0, -1),
  });
  await t.throwsAsync(pipeline([1, 1, 1, 1, 1], -1), { code: 'GPURS_ARGUMENT', message: /`k`/ });
  await t.throwsAsync(pipeline([1, 1, 1, 1, 1, 1], 1), { code: 'GPURS_ARGUMENT', message: /`mask` has length 5/ });
});

onEveryMode('bad input to a block names the argument', (t, gpu) => {
  for (const [call, message] of [
    [() => gpu.sort(3), /`values` is 3/],
    [() => gpu.scan(), /`values` is undefined/],
    [() => gpu.sort([1, 'a']), /`values`/],
    [() => gpu.filter([1]), /`mask`/],
    [() => gpu.filter([1, 2], [1]), /`mask` has length 1, but `values` has length 2/],
    ...[-1, 1.5, NaN, '2'].map((k) => [() => gpu.topK([1], k), /`k`/]),
  ])
    t.throws(call, { code: 'GPURS_ARGUMENT', message });
});

onEngines('a signal stops a pipeline of blocks', async (t, gpu) => {
  const controller = new AbortController();
  const sorts = (values) => Array.from({ length: 2000 }).reduce((last) => gpu.argsort(last), values);
  const call = gpu.createPipeline(sorts, { signal: controller.signal })(randomArray(Int32Array, 2e5, randomSource(1)));
  setTimeout(() => controller.abort(), 20);
  await t.throwsAsync(call, { code: 'GPURS_TIMEOUT' });
  t.deepEqual([...gpu.sort([2, 1])], [1, 2]);
});
