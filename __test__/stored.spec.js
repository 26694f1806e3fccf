'use strict';
const test = require('ava');
const { GPU, input } = require('..');
const { glTest, onEngines } = require('./support/engines');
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

// What follows guards against faults that fuzz/ led to.
const nest = (depth, open = '[', close = ']') => JSON.parse(`${open.repeat(depth)}1${close.repeat(depth)}`);
const readsA = 'function () { return this.constants.a; }';
const ours = (settings) => ({
  format: 'gpurs-node',
  version: 1,
  source: readsA,
  settings: { output: [1], ...settings },
});
const gpuJs = (settings, ...functions) => ({
  settings: { output: [1], ...settings },
  functionNodes: [{ isRootKernel: true, source: readsA }, ...functions].map((settings) => ({ settings })),
});

test('JSON that would overflow the stack names the setting and the limit', (t) => {
  const deep = nest(50_000);
  const cases = [
    ['tactic', ours({ tactic: deep })],
    ['a', ours({ constants: { a: deep } })],
    ['a', ours({ constantTypes: { a: deep } })],
    ['functions', ours({ functions: [nest(50_000, '{"source":', '}')] })],
    ['a', gpuJs({ constants: { a: deep } })],
    ['output', gpuJs({ output: deep })],
    ['functions', gpuJs({}, { source: 'function f() {}', returnType: deep })],
  ];
  for (const [name, json] of cases)
    t.throws(() => gpu.createKernel(json), { code: 'GPURS_LIMIT', message: new RegExp(`\`${name}\`.*256`) });
});

test('a deep constant that the kernel never reads opens again', (t) => {
  const constants = { a: 5, deep: nest(40) };
  for (const kernel of [gpu.createKernel(readsA, { output: [1], constants }), gpu.createKernel(gpuJs({ constants }))]) {
    const copy = gpu.createKernel(throughText(kernel));
    t.deepEqual([copy()[0], copy.constants], [5, constants]);
  }
});

test('an object that cannot become text or a number names its setting', (t) => {
  const stubborn = { toString: 0 };
  const cases = [
    ['a', ours({ constants: { a: { $type: 'Number', value: stubborn } } })],
    ['a', ours({ constants: { a: { $type: 'Uint8Array', value: [stubborn] } } })],
    ['a', ours({ constants: { a: { width: 1, height: 1, data: [0, 0, 0, stubborn] } } })],
    ['a', ours({ constants: { a: [1] }, constantTypes: { a: stubborn } })],
    ['subKernels', ours({ subKernels: [{ source: 'function f() {}', property: [stubborn] }] })],
    ['functions', gpuJs({}, { source: 'function f() {}', name: stubborn })],
  ];
  for (const [name, json] of cases)
    t.throws(() => gpu.createKernel(json), { code: 'GPURS_ARGUMENT', message: new RegExp(`\`${name}\`.*toString`) });
});

test('constants may have the names that every object inherits', (t) => {
  const constants = JSON.parse('{ "a": 5, "toString": 1, "toJSON": 2, "__proto__": [3] }');
  const copy = load(gpu.createKernel(ours({ constants, constantTypes: { toString: 'Number' } })));
  t.deepEqual([copy()[0], Object.entries(copy.constants)], [5, Object.entries(constants)]);
});

test('damaged constants are refused, not read as some other number', (t) => {
  const values = [
    ...['Infinite', '', null, true, undefined].map((value) => ({ $type: 'Number', value })),
    ...[['x'], [null], [[1, 2]]].map((value) => ({ $type: 'Int32Array', value })),
  ];
  for (const a of values)
    t.throws(() => gpu.createKernel(ours({ constants: { a } })), { code: 'GPURS_ARGUMENT', message: /damaged/ });
  for (const json of [ours({ constants: 'ab' }), gpuJs({ constants: 5 })])
    t.throws(() => gpu.createKernel(json), { code: 'GPURS_ARGUMENT', message: /`constants`.*not an object/ });
});

test('every number that JSON would lose comes back', (t) => {
  const numbers = [NaN, Infinity, -Infinity, -0];
  const constants = { numbers, floats: Float32Array.from(numbers) };
  t.deepEqual(gpu.createKernel(throughText(gpu.createKernel(readsA, { constants }))).constants, constants);
});

test('a kernel that was given an empty function opens again', (t) => {
  const kernel = gpu.createKernel(readsA, { output: [1], constants: { a: 5 }, functions: [''] });
  t.is(gpu.createKernel(throughText(kernel))()[0], 5);
});

test('runs of comment marks do not hang the search for a name or a language', (t) => {
  const functions = ['/'.repeat(100), '/**/'.repeat(100), '/* g( */ // h(\nfunction f() {}'];
  const kernel = gpu.createKernel(ours({ constants: { a: 5 }, functions, injectedNative: '/* '.repeat(300_000) }));
  t.deepEqual([kernel()[0], ...kernel.functions.map(({ name }) => name)], [5, null, null, 'f']);
});

test('a result of a kernel map may be named __proto__', (t) => {
  const subKernels = [{ source: 'function f() { return 7; }', property: '__proto__' }];
  const results = gpu.createKernel({ ...ours({ subKernels }), source: 'function () { return f() + 1; }' })();
  t.deepEqual(Object.keys(results), ['result', '__proto__']);
  t.deepEqual(Object.values(results).flatMap(flat), [8, 7]);
});

onEngines('what format version 3 stored still opens', (t, gpu) => {
  const paint = gpu.createKernel(require('./fixtures/stored-v3-picture.json'));
  paint();
  t.deepEqual(paint.getPixels(), Uint16Array.of(257, 257, 257, 65535));
  t.deepEqual(gpu.createKernel(require('./fixtures/stored-v3.json'))(), Float32Array.of(3, 0, 4, 0));
});

onEngines('what format version 4 stored still opens', (t, gpu) => {
  t.deepEqual(gpu.createKernel(require('./fixtures/stored-v4.json'))(), Float32Array.of(28, 600));
});

test('only what is new in version 3 gives that version', (t) => {
  const versionOf = (settings) => gpu.createKernel(readsA, settings).toJSON().version;
  const image = (data) => ({ constants: { a: { width: 1, height: 1, channels: 1, data } } });
  const old = [
    { flat: false, colorDepth: 8, fallback: false },
    image(Uint8Array.of(1)),
    { constants: { a: gpu.upload([1]) } },
  ];
  const newer = [
    { flat: true },
    { colorDepth: 16 },
    image(Float32Array.of(1)),
    { constants: { a: input([1], [1, 1, 1, 1]) } },
  ];
  t.deepEqual(
    [old.map(versionOf), newer.map(versionOf)],
    [
      [1, 1, 1],
      [3, 3, 3, 3],
    ],
  );
});

onEngines('every kind of constant is read alike after storing', (t, gpu) => {
  const image = { width: 1, height: 2, channels: 2, data: Uint16Array.of(1, 2, 3, 4) };
  const made = (source) =>
    gpu.createPipeline(() => gpu.createKernel(source, { output: [2, 2] })(), { pipeline: true }).run();
  class Constants {
    get a() {
      return 7;
    }
  }
  const cases = [
    ['return a[3];', { a: gpu.upload([5, 6, 7, 8], [2, 2]) }],
    [
      'return a[1];',
      {
        a: gpu.upload([
          [5, 6],
          [7, 8],
        ]),
      },
    ],
    ['const cell = a[1][1]; cell[0] += 1; return cell;', { a: made('function () { return [this.thread.x, 3]; }') }],
    ['return a[1][0];', { a: gpu.upload(image) }],
    ['return a[1][0][0];', { a: gpu.upload([image, image]) }],
    ['return a;', new Constants()],
    ['return a[0];', Object.create({ a: [4] })],
  ];
  for (const [body, constants] of cases) {
    const kernel = gpu.createKernel(`function () { const { a } = this.constants; ${body} }`, {
      output: [1],
      constants,
    });
    t.deepEqual(
      [gpu.createKernel(throughText(kernel))(), load(kernel, { context: kernel.context })()],
      [kernel(), kernel()],
      body,
    );
  }
});

test('settings that differ from those of the GPU are stored', (t) => {
  const strict = new GPU({ mode: 'async', device: 'cpu', fallback: false });
  const cases = [
    [gpu, { fallback: false, timeout: Infinity }],
    [strict, { fallback: true, asyncMode: false }],
    [strict, { fallback: false, asyncMode: true }],
  ];
  for (const [owner, settings] of cases) {
    const kernel = owner.createKernel(readsA, settings);
    for (const copy of [owner.createKernel(throughText(kernel)), load(kernel)]) t.like(copy.kernel, settings);
  }
  const dev = new GPU({ mode: 'dev' });
  const withObject = dev.createKernel('function () { return this.constants.a.b[0]; }', {
    output: [1],
    constants: { a: { b: [3] } },
  });
  t.is(load(withObject)()[0], 3);
});

glTest('uniforms are stored', (t) => {
  const onGl = new GPU({ device: 'gl' })
    .addNativeFunction('read', 'float read() { return gain; }')
    .injectNative('uniform float gain;');
  const kernel = onGl.createKernel('() => read()', { output: [1] }).setUniform1f('gain', 0.5);
  t.is(onGl.createKernel(throughText(kernel))()[0], 0.5);
});

test('a kernel that is too large to store is refused before anything is copied', (t) => {
  const cyclic = [];
  cyclic.push(cyclic);
  const large = new Float32Array(3e7);
  for (const a of [
    large,
    input(large, [3e7]),
    new Uint8Array(1e8),
    [large.subarray(0, 2e7), large.subarray(0, 2e7)],
    cyclic,
  ]) {
    const kernel = gpu.createKernel(readsA, { constants: { a } });
    for (const store of [kernel.toJSON, kernel.toString])
      t.throws(store, { code: 'GPURS_LIMIT', message: /`a`.*limit/ });
  }
});
