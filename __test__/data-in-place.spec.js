'use strict';
// Data that stays on its device, and results that are not nested arrays.
const test = require('ava');
const { PNG } = require('pngjs');
const sharp = require('sharp');
const { GPU, Texture, input } = require('..');
const { glTest, isEs, onEngines, onEveryMode } = require('./support/engines');
const { inProcess } = require('./support/in-process');
const { flat } = require('./support/oracle');

const kernelOf = (gpu, body, output, settings) =>
  gpu.createKernel(`function (a = 0, b = 0) { const { x, y, z } = this.thread; ${body} }`, { output, ...settings });
const PAIRS = 'return [x, 10 * y];';

onEveryMode('an upload is a copy that keeps its type, and reshape shares it', async (t, gpu) => {
  const ids = Uint32Array.of(4294967295, 16777217, 3, 4);
  const table = gpu.upload(ids, [2, 2]);
  ids.fill(0);
  const low = kernelOf(gpu, 'return a[0][x] & 255;', [2]);
  t.deepEqual(flat([low(table), await low.exec(table)]), [255, 1, 255, 1]);
  t.deepEqual(table.toArray(), [Uint32Array.of(4294967295, 16777217), Uint32Array.of(3, 4)]);
  const column = table.reshape([1, 4]);
  t.is(gpu.memoryUsage().textureBytes, 16);
  table.delete();
  t.deepEqual([column.output, column.toArray({ flat: true })], [[1, 4], Uint32Array.of(4294967295, 16777217, 3, 4)]);
  t.throws(() => column.reshape([3]), { code: 'GPURS_ARGUMENT', message: /size 4 does not match 3/ });
});

onEveryMode('a kernel reads an upload as it reads the data', (t, gpu, engine) => {
  const image = { width: 2, height: 1, channels: 3, data: Uint8Array.of(1, 2, 3, 4, 5, 6) };
  const cases = [
    [
      'return a[x];',
      [
        [1, 2],
        [3, 4],
      ],
    ],
    ['return a[x] & 7;', [2 ** 31 + 5, 2 ** 24 + 1]],
    ['return a[x] * 3;', [0.1, 1e-3]],
    ['return a[1][x] + a.length;', [Int8Array.of(1, 2), Int8Array.of(-3, 4)]],
    [
      'return a[1][0][1][x];',
      input(
        Int16Array.from({ length: 16 }, (_, index) => index),
        [2, 2, 2, 2],
      ),
    ],
    ['return a[0][x];', image],
    ['return a[x][0][1].g;', [image, image]],
  ];
  for (const precision of engine === 'gl' && isEs ? ['single'] : ['single', 'double']) {
    for (const [body, data] of cases) {
      const kernel = kernelOf(gpu, body, [2], { precision });
      t.deepEqual(kernel(gpu.upload(data)), kernel(data), body);
      t.deepEqual(kernel(gpu.upload(gpu.upload(data))), kernel(data), body);
    }
  }
  t.deepEqual(gpu.upload([[1, 2.5]]).toArray(), [Float32Array.of(1, 2.5)]);
});

test('what cannot be uploaded is named', (t) => {
  const gpu = new GPU({ device: 'cpu' });
  for (const [args, message] of [
    [[3], /is 3; pass an array/],
    [[[[1], [2, 3]]], /\[1\] has length 2/],
    [
      [
        [1, 2, 3],
        [2, 2],
      ],
      /size 3 does not match 2 \* 2/,
    ],
    [[[1], [1, 1, 1, 1, 1]], /1 to 4 whole numbers/],
    [[{ width: 1, height: 1, data: Buffer.alloc(4) }, [4]], /is an image/],
  ])
    t.throws(() => gpu.upload(...args), { code: 'GPURS_ARGUMENT', message });
});

onEveryMode('flat gives one typed array, from a kernel, a pipeline or a texture', async (t, gpu) => {
  const expected = Uint16Array.of(0, 0, 1, 0, 0, 10, 1, 10);
  const nested = kernelOf(gpu, PAIRS, [2, 2], { format: 'Uint16Array' });
  const kernel = kernelOf(gpu, PAIRS, [2, 2], { format: 'Uint16Array', flat: true });
  t.deepEqual(
    [kernel(), await kernel.exec(), gpu.combineKernels(kernel, () => kernel())()],
    [expected, expected, expected],
  );
  t.deepEqual(await gpu.createPipeline(() => nested(), { flat: true })(), expected);
  t.deepEqual(
    gpu
      .createPipeline(() => nested(), { pipeline: true })
      .run()
      .toArray({ flat: true }),
    expected,
  );
  const next = kernelOf(gpu, 'return a[x + 4] + a.length;', [4]);
  t.deepEqual(gpu.createPipeline(() => [kernel(), next(kernel())]).run(), [expected, next(kernel())]);
  const kept = kernel.setPipeline(true)();
  t.deepEqual(kept.toArray?.() ?? kept, expected);
});

test('a nested result that would not fit the heap is refused, and one that fits comes again and again', async (t) => {
  const program = ({ GPU, attempt }) => {
    const kernel = new GPU({ device: 'cpu' }).createKernel(() => [1, 2, 3], { output: [3840, 2160] });
    const refusal = attempt(() => kernel());
    const lengths = [1, 2, 3, 4].map(() => kernel.setOutput([1000, 1000])().length);
    return [refusal, lengths, kernel.setOutput([3840, 2160]).setFlat(true)().length];
  };
  const { value } = await inProcess(program, { flags: ['--max-old-space-size=256'] });
  t.regex(value[0], /^GPURS_LIMIT .*`flat: true`/);
  t.deepEqual(value.slice(1), [[1000, 1000, 1000, 1000], 3 * 3840 * 2160]);
});

onEveryMode('into converts, takes any view, and may overlap an argument', (t, gpu) => {
  for (const length of [3, 5000]) {
    const turn = kernelOf(gpu, `return a[(x + 1) % ${length}] * 100.5;`, [length]);
    const values = () => Float32Array.from({ length }, (_, index) => index);
    const expected = turn(values());
    for (let round = 0; round < 4; round++) {
      const [ring, longer] = [values(), new Float32Array(length + 1)];
      t.is(turn.into(ring, ring), ring);
      t.deepEqual(ring, expected);
      longer.set(values());
      t.deepEqual(turn.into(longer.subarray(1), longer.subarray(0, length)), expected);
      for (const Type of [Uint8ClampedArray, Int8Array, Float64Array])
        t.deepEqual(turn.into(new Type(length), values()), Type.from(expected));
      t.deepEqual(turn.into(new Float32Array(new SharedArrayBuffer(4 * length)), values()).slice(), expected);
    }
  }
});

onEveryMode('into takes cells, a reduction and pixels, whatever the kernel would return', (t, gpu) => {
  const pairs = kernelOf(gpu, PAIRS, [2, 2], { pipeline: true, asyncMode: true });
  t.deepEqual([...pairs.into(new Int16Array(8))], [0, 0, 1, 0, 0, 10, 1, 10]);
  t.is(kernelOf(gpu, 'return x;', [5], { reduce: 'sum' }).into(new Int32Array(1))[0], 10);
  const paint = kernelOf(gpu, 'this.color(y, 0, 0);', [1, 2], { graphical: true });
  t.deepEqual([...paint.into(Buffer.alloc(8))], [255, 0, 0, 255, 0, 0, 0, 255]);
  t.is(paint.getPixels()[0], 255);
});

onEveryMode('a bad target is named, and nothing is changed', (t, gpu) => {
  const [count, bins] = [kernelOf(gpu, 'Atomics.add(a, 0, 1); return [1, 2];', [4]), new Int32Array(1)];
  t.throws(() => count.into(new Float32Array(7), bins), { code: 'GPURS_ARGUMENT', message: /length 7.* 8 numbers/ });
  t.throws(() => count.into([0], bins), { code: 'GPURS_ARGUMENT', message: /not a typed array/ });
  t.is(bins[0], 0);
  const fields = kernelOf(gpu, 'return { x };', [1]);
  t.throws(() => fields.into(new Float32Array(1)), { code: 'GPURS_ARGUMENT', message: /several results/ });
});

onEveryMode('a pipeline runs now, and keeps its results as new textures', async (t, gpu) => {
  const halve = kernelOf(gpu, 'return a[x] / 2;', [2]);
  const largest = kernelOf(gpu, 'return a[x];', [2], { reduce: 'max' });
  const sweep = gpu.createPipeline((u) => ((u = halve(halve(u))), { u, residual: largest(u) }), { pipeline: true });
  const states = [{ u: [64, 16], residual: Infinity }];
  while (states.at(-1).residual > 1) states.push(sweep.run(states.at(-1).u));
  states.push(await sweep(states.at(-1).u));
  t.true(states[1].u instanceof Texture);
  t.deepEqual(
    states.slice(1).map(({ u }) => [...u.toArray()]),
    [
      [16, 4],
      [4, 1],
      [1, 0.25],
      [0.25, 0.0625],
    ],
  );
  t.deepEqual(
    gpu
      .createPipeline((v) => v, { pipeline: true })
      .run(Int8Array.of(5))
      .toArray(),
    Int8Array.of(5),
  );
});

onEveryMode('a cell may have 1 to 256 numbers', async (t, gpu) => {
  for (const width of [1, 5, 37, 256]) {
    const body = `const cell = new Float32Array(${width}); for (let i = 0; i < cell.length; i++) cell[i] = i + 1000 * x; return cell;`;
    const kernel = kernelOf(gpu, body, [70]);
    const expected = Array.from({ length: 70 }, (_, x) => Float32Array.from({ length: width }, (_, i) => i + 1000 * x));
    t.deepEqual([kernel(), await kernel.exec(), await kernel.exec()], [expected, expected, expected]);
    const last = kernelOf(gpu, 'return a[x][a[x].length - 1];', [70]);
    t.deepEqual(gpu.createPipeline(() => last(kernel())).run(), last(expected));
  }
  t.throws(kernelOf(gpu, 'return new Float32Array(257);', [1]), { code: 'GPURS_COMPILE', message: /256/ });
});

onEveryMode('the width of a cell may follow an argument', async (t, gpu) => {
  const kernel = kernelOf(gpu, 'return a[x];', [1]);
  for (const row of [[1, 2], [1, 2, 3, 4, 5, 6], [7], [7, 8]]) {
    const expected = [Float32Array.from(row)];
    t.deepEqual([kernel([row]), await kernel.exec([row])], [expected, expected]);
  }
});

onEveryMode('an object of cells becomes an object of results', async (t, gpu, engine) => {
  const body = 'if (x === 2) return; return { mass: x + 1, at: [x, 5], isFirst: x === 0 };';
  const expected = {
    mass: Float32Array.of(1, 2, 0),
    at: [Float32Array.of(0, 5), Float32Array.of(1, 5), Float32Array.of(0, 0)],
    isFirst: Float32Array.of(1, 0, 0),
  };
  const kernel = kernelOf(gpu, body, [3]);
  t.deepEqual([kernel(), await kernel.exec(), await kernel.exec()], [expected, expected, expected]);
  t.deepEqual(gpu.combineKernels(kernel, () => kernel())(), expected);
  t.deepEqual(kernelOf(gpu, 'return { sum: x, squares: x * x };', [4], { reduce: 'sum' })(), { sum: 6, squares: 14 });

  const moment = kernelOf(gpu, 'return a[x] * b[x][1];', [3]);
  const pipeline = gpu.createPipeline(() => {
    const bodies = kernel();
    return [bodies, bodies.at, moment(bodies.mass, bodies.at)];
  });
  const all = [expected, expected.at, Float32Array.of(5, 10, 0)];
  t.deepEqual([pipeline.run(), await pipeline(), pipeline.run()], [all, all, all]);
  for (const [orchestrate, message] of [
    [() => moment(kernel(), kernel().at), /pass one of its fields/],
    [() => kernel().speed, /`speed` cannot be read/],
    [() => kernel().toArray(), /cannot be read/],
  ])
    t.throws(gpu.createPipeline(orchestrate).run, { code: 'GPURS_ARGUMENT', message });

  if (engine !== 'cpu' && engine !== 'gl') return;
  const [first, second] = [kernel.setPipeline(true)(), kernel()];
  t.true(first.at === second.at && first.at !== first.mass);
  t.deepEqual(moment(first.mass, first.at), all[2]);
});

onEveryMode("a kernel map's results may be objects too", (t, gpu) => {
  const parts = 'function parts(v) { return { half: v / 2, both: [v, -v] }; }';
  const result = gpu.createKernelMap({ parts }, 'function () { return { next: parts(4).half + 1 }; }', {
    output: [1],
    flat: true,
  })();
  t.deepEqual(result, {
    result: { next: Float32Array.of(3) },
    parts: { half: Float32Array.of(2), both: Float32Array.of(4, -4) },
  });
});

const SCALES = new Map([
  [Uint8Array, 255],
  [Uint16Array, 65535],
  [Float32Array, 1],
]);

onEveryMode('images of every channel count and depth read as RGBA', (t, gpu) => {
  const [width, height] = [37, 2];
  const read = kernelOf(gpu, 'return a[y][x];', [width, height]);
  for (const [Type, scale] of SCALES) {
    for (const channels of [1, 2, 3, 4]) {
      const data = Type.from({ length: width * height * channels }, (_, at) => (((at * 7) % 31) / 31) * scale);
      const expected = Array.from({ length: width * height }, (_, cell) => {
        const first = channels * ((height - 1 - Math.floor(cell / width)) * width + (cell % width));
        const [r, g = r, b = r] = data.subarray(first, first + (channels < 3 ? 1 : 3));
        return [r, g, b, channels % 2 ? scale : data[first + channels - 1]].map((sample) => sample / scale);
      }).flat();
      const seen = flat(read({ width, height, channels, data }));
      t.true(
        seen.every((number, at) => Math.abs(number - expected[at]) < 1e-6),
        `${channels} of ${Type.name}`,
      );
    }
  }
});

onEngines(
  'outside an image with no alpha, alpha is 0 too, and one variable may hold images of two layouts',
  (t, gpu) => {
    const grey = { width: 1, height: 1, channels: 1, data: Uint16Array.of(65535) };
    const rgb = { width: 1, height: 1, channels: 3, data: Uint8Array.of(0, 255, 0) };
    const pick = kernelOf(gpu, 'const image = y ? a : b; return image[0][x];', [2, 2]);
    t.deepEqual(flat(pick(grey, rgb)), [0, 1, 0, 1, 0, 0, 0, 0, 1, 1, 1, 1, 0, 0, 0, 0]);
    t.deepEqual(flat(kernelOf(gpu, 'return a[x][0][0];', [2])([grey, rgb])), [1, 1, 1, 1, 0, 1, 0, 1]);
  },
);

onEveryMode('sixteen bits go from sharp through two kernels to a PNG', async (t, gpu) => {
  const data = Uint16Array.from({ length: 40 * 3 * 4 }, (_, at) => (at * 7919) % 65536);
  const raw = { width: 40, height: 3, channels: 4 };
  const photo = await sharp(data, { raw })
    .toColourspace('rgb16')
    .raw({ depth: 'ushort' })
    .toBuffer({ resolveWithObject: true });
  const copy = kernelOf(gpu, 'this.color(a[y][x]);', [40, 3], { graphical: true, colorDepth: 16 });
  t.deepEqual(gpu.createPipeline((image) => copy(copy(image))).run(photo), data);
  await copy.exec(photo);
  t.deepEqual([copy.getPixels(), copy.getPixels(true).subarray(0, 160)], [data, data.subarray(320)]);
  t.deepEqual(PNG.sync.read(copy.canvas.toBuffer(), { skipRescale: true }).data, data);
  copy(copy.canvas);
  t.deepEqual(copy.getPixels(), data);
  t.throws(() => copy.setColorDepth(12)(photo), { code: 'GPURS_ARGUMENT', message: /`colorDepth`/ });
});

test('a misspelt setting and a Float64Array each warn once', async (t) => {
  const program = ({ GPU, input }) => {
    const gpu = new GPU({ device: 'cpu', Mode: 'cpu' });
    const read = (settings) => gpu.createKernel((values) => values[0], { output: [1], ...settings });
    for (const settings of [{ precison: 'double' }, { precison: 'double' }, { name: 'mine', poolSize: 1, plugins: [] }])
      read(settings);
    gpu.createPipeline(() => {}, { timout: 5 });
    for (const precision of ['single', 'double']) read({ precision })(new Float64Array(1));
    console.warn('so far');
    for (const values of [input(new Float64Array(1), [1]), new Float64Array(1)]) read()(values);
  };
  const lines = (await inProcess(program)).stderr.trim().split('\n');
  t.is(lines.length, 5);
  [
    /`Mode`.*`mode`/,
    /`precison`.*`precision`/,
    /`timout`.*`timeout`/,
    /so far/,
    /`values` is a Float64Array.*`precision/,
  ].forEach((pattern, index) => t.regex(lines[index], pattern));
});

onEngines('a constant counts only if the kernel can read it', (t, gpu) => {
  const ragged = [[1], [2, 3]];
  const constants = { a: ragged, th: ragged, unused: ragged, x: ragged, step: 2 };
  const source =
    'function () { /* this.constants.unused */ return Math.abs(this.thread.x + this.constants.st\\u0065p); }';
  const functions = ['function idle() { return this.constants.a; }'];
  t.is(gpu.createKernel(source, { output: [1], constants, functions })()[0], 2);
  const late = gpu.createKernel('function () { const { gain = 5 } = this.constants; return gain; }', {
    output: [1],
    constants,
  });
  t.is(late()[0], 5);
  constants.gain = 6;
  t.is(late()[0], 6);
});

glTest('an upload works on the other engine too', (t) => {
  const [onGl, onCpu] = [{ mode: 'headlessgl' }, { device: 'cpu' }].map(
    (settings) => new GPU({ ...settings, fallback: false }),
  );
  t.is(kernelOf(onGl, 'return a[1];', [1])(onCpu.upload([1, 2]))[0], 2);
  t.is(kernelOf(onCpu, 'return a[1];', [1])(onCpu.upload(onGl.upload([1, 2])))[0], 2);
});

test('the objects that users hold show no internals', (t) => {
  const gpu = new GPU({ device: 'cpu' });
  const kernel = gpu.createKernel(() => 1, { output: [1], pipeline: true });
  const pipeline = gpu.createPipeline(() => kernel());
  const held = [
    gpu,
    kernel,
    kernel.kernel,
    kernel(),
    kernel.canvas,
    kernel.context,
    pipeline,
    (pipeline.run(), pipeline.plan),
  ];
  for (const name of [
    'compiled',
    'queue',
    'prepare',
    'picture',
    'members',
    'native',
    'shape',
    'steps',
    'contract',
    'group',
  ])
    t.false(
      held.some((object) => name in object),
      name,
    );
});
