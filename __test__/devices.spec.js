'use strict';
const test = require('ava');
const { GPU } = require('..');
const { glTest } = require('./support/engines');
const { inProcess } = require('./support/in-process');

/** Evaluates `expression` in a new process. */
const evaluated = (env, expression) => inProcess(`({ GPU, attempt }) => (${expression})`, { env });

test('with no libEGL, kernels run on the CPU and the device says why', async (t) => {
  const { value } = await evaluated(
    { GPURS_LIBEGL: '/nowhere/libEGL.so' },
    `[new GPU().device, new GPU().createKernel(() => 4, { output: [1] })()[0],
    GPU.isHeadlessGLSupported, attempt(() => new GPU({ mode: 'headlessgl' })), attempt(() => new GPU({ device: 'hardware' }))]`,
  );
  const [device, result, isSupported, ...errors] = value;
  t.deepEqual([device.kind, result, isSupported], ['cpu', 4, false]);
  t.regex(device.reason, /libEGL could not be loaded/);
  for (const error of errors) t.regex(error, /^GPURS_DEVICE.*libEGL.*Install/);
});

test('a kernel on the CPU engine loads no GL driver', async (t) => {
  const { value } = await evaluated(
    {},
    "(new GPU({ device: 'cpu' }).createKernel(() => 1, { output: [1] })(), process.report.getReport().sharedObjects)",
  );
  t.deepEqual(
    value.filter((library) => /libEGL|_dri/.test(library)),
    [],
  );
});

glTest('GPURS_DEVICE is the default, unless the mode fixes the engine', async (t) => {
  const isCpu = async (env) =>
    (
      await evaluated(
        env,
        "[{}, { mode: 'cpu' }, { mode: 'headlessgl' }, { device: 'cpu' }].map((s) => new GPU(s).device.kind === 'cpu')",
      )
    ).value;
  t.deepEqual(await isCpu({ GPURS_DEVICE: 'gl' }), [false, true, false, true]);
  t.deepEqual(await isCpu({ GPURS_DEVICE: 'cpu' }), [true, true, false, true]);
});

test('GPURS_THREADS caps the pool, and GPURS_CPU_TARGET forces Cranelift', async (t) => {
  t.regex(
    (await evaluated({ GPURS_THREADS: '1', GPURS_CPU_TARGET: 'cranelift' }, "new GPU({ device: 'cpu' }).device.name"))
      .value,
    /Cranelift.*, 1 thread\)/,
  );
});

glTest('GPURS_GL_API=es gives ES shaders', async (t) => {
  t.regex(
    (
      await evaluated(
        { GPURS_GL_API: 'es' },
        "new GPU({ device: 'gl' }).createKernel(() => 1, { output: [1] }).explain().code",
      )
    ).value,
    /^#version 310 es/,
  );
});

test('a device is chosen by index or by a part of its name', (t) => {
  for (const [index, device] of GPU.devices().entries()) {
    const { kind, name, id } = new GPU({ device: index }).device;
    t.deepEqual([kind, id], [device.kind, device.id]);
    for (const text of [name, device.name])
      t.is(new GPU({ device: text.slice(0, -1).toUpperCase() }).device.name, name);
  }
  for (const device of [99, 'no such card'])
    t.throws(() => new GPU({ device }), { code: 'GPURS_DEVICE', message: /The devices are 0: / });
  t.throws(() => new GPU({ device: {} }), { code: 'GPURS_ARGUMENT' });
});

test('the modes of browsers name the one to use', (t) => {
  for (const mode of ['webgl', 'webgl2', 'webgpu'])
    t.throws(() => new GPU({ mode }), { code: 'GPURS_DEVICE', message: /headlessgl/ });
  t.throws(() => new GPU({ mode: 'cuda' }), { code: 'GPURS_ARGUMENT', message: /`mode`/ });
});

test('only mode cpu computes in float64', (t) => {
  const kernel = function (a) {
    return a[0] + 1e-10 - a[0];
  };
  const run = (gpu, settings) => new GPU(gpu).createKernel(kernel, { output: [1], ...settings })([1])[0] > 0;
  t.deepEqual(
    [
      run({ mode: 'cpu' }),
      run({ mode: 'cpu' }, { precision: 'single' }),
      run({ mode: 'webasm' }),
      run({ device: 'cpu' }),
    ],
    [true, false, false, false],
  );
});

glTest('a WebGL context selects GL, and a context of our own its device', (t) => {
  const context = { getExtension() {} };
  t.not(new GPU({ context }).device.kind, 'cpu');
  t.is(new GPU({ context }).createKernel('() => 1').context, context);
  const own = new GPU({ device: 'gl' }).createKernel('() => 1').context;
  t.is(new GPU({ context: own }).device, own.device);
});

glTest('a kernel that GL cannot run falls back, says why and warns once', async (t) => {
  // No GL device takes this many buffers.
  const names = Array.from({ length: 200 }, (_, index) => `a${index}`);
  const make = (fallback) =>
    `new GPU({ device: 'gl', fallback: ${fallback} }).createKernel('(${names}) => ${names.map((name) => `${name}[0]`).join('+')}', { output: [1] })`;
  const { value, stderr } = await evaluated(
    {},
    `((k, args) => [k(...args)[0], k(...args)[0], k.fallbackReason, attempt(() => ${make(false)}(...args))])(${make(true)}, Array(200).fill([1]))`,
  );
  t.deepEqual(value.slice(0, 2), [200, 200]);
  t.regex(value[2], /201 buffers/);
  t.regex(value[3], /^GPURS_DEVICE.*201 buffers.*`fallback` is false/);
  t.is(stderr.match(/other engine/g).length, 1);
});

glTest("loops run past a software driver's budget", (t) => {
  const gpu = new GPU({ device: 'gl' });
  const kernel = gpu.createKernel(
    function (v, n) {
      let s = 0;
      for (let j = 0; j < n; j++) for (let i = 0; i < n; i++) s += v[(i + j) % 2];
      return s;
    },
    { output: [1] },
  );
  t.deepEqual([kernel([1, 3], 100)[0], kernel.fallbackReason], [20000, null]);
  t.is(kernel([1, 3], 400)[0], 320000);
  t.is(kernel.fallbackReason !== null, gpu.device.name.includes('llvmpipe'));
});
