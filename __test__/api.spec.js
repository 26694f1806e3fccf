'use strict';
const test = require('ava');
const library = require('..');
const { glTest, onEngines } = require('./support/engines');
const { flat } = require('./support/oracle');

const { CPUKernel, FunctionBuilder, FunctionNode, GPU, HeadlessGLKernel, WebGLKernel, alias, input, utils } = library;

function add(a, b) {
  return a + b;
}
function pair(a) {
  return [a, -a];
}
function idle() {
  return 1;
}

onEngines('a kernel map gives every result from one pass', (t, gpu) => {
  const kernel = function (v) {
    return v[this.thread.x] > 1 ? pair(add(v[this.thread.x], 1))[1] : 0;
  };
  const byName = gpu.createKernelMap({ sum: add, both: pair, never: idle }, kernel, { output: [2] })([1, 2]);
  t.deepEqual(
    Object.entries(byName).map(([name, values]) => [name, flat(values)]),
    [
      ['result', [0, -3]],
      ['sum', [0, 3]],
      ['both', [0, 0, 3, -3]],
      ['never', [0, 0]],
    ],
  );
  const kept = gpu.createKernelMap([add, alias('again', add)], 'function () { return again(add(1, 2), 3); }', {
    output: [1],
    pipeline: true,
  })();
  t.deepEqual(
    [kept[0], kept[1]].map((result) => (result.toArray?.() ?? result)[0]),
    [3, 6],
  );
  t.deepEqual(Object.keys(gpu.createKernelMap({}, idle, { output: [1] })()), ['result']);
});

onEngines('combined kernels may be used twice, and keep their settings', (t, gpu) => {
  const sum = gpu.createKernel(
    function (a, b) {
      return a[this.thread.x] + b[this.thread.x];
    },
    { output: [2] },
  );
  const combined = gpu.combineKernels(sum, (a, b) => sum(sum(a, a), sum(b, b)));
  t.deepEqual(combined([1, 2], [10, 20]), Float32Array.of(22, 44));
  t.deepEqual(sum([1, 1], [2, 2]), Float32Array.of(3, 3));
});

onEngines('functions may be added in every form that gpu.js takes', (t, gpu) => {
  const forms = [
    [add],
    [String(add)],
    [{ source: add, argumentTypes: { a: 'Number' } }],
    [{ source: '(a, b) => a + b', settings: { name: 'add' } }],
    { add: (a, b) => a + b },
  ];
  for (const functions of forms) t.is(gpu.createKernel('() => add(1, 2)', { output: [1], functions })()[0], 3);
  t.is(gpu.addFunction(add).createKernel('() => add(1, 2)').setOutput([1])()[0], 3);
});

glTest('native GLSL takes numbers, vectors and matrices, and falls back to GL from the CPU engine', (t) => {
  const nativeFunctions = {
    halve: 'int halve(int n) { return n / 2; }',
    turn: '/* vec2 decoy(float x) { */ highp vec2 turn(in mat2 m, const vec2 v, bool on) { return on ? m * v * scale() : v; }',
  };
  for (const device of ['gl', 'cpu']) {
    const gpu = new GPU({ device, nativeFunctions }).injectNative('float scale() { return 10.0; }');
    const kernel = gpu.createKernel('function () { return turn([[0, 1], [-1, 0]], [halve(7.9), 1], this.thread.x); }', {
      output: [2],
    });
    t.deepEqual(flat(kernel()), [3, 1, -10, 30]);
    t.is(kernel.fallbackReason === null, device === 'gl');
  }
  const broken = new GPU({ device: 'gl' }).addNativeFunction('f', 'float f() { return nothing; }');
  t.throws(broken.createKernel('() => f()', { output: [1] }), { code: 'GPURS_COMPILE', message: /nothing/ });
  t.deepEqual(HeadlessGLKernel.nativeFunctionArguments(nativeFunctions.turn), {
    argumentNames: ['m', 'v', 'on'],
    argumentTypes: ['Matrix(2)', 'Array(2)', 'Boolean'],
  });
  t.is(HeadlessGLKernel.nativeFunctionReturnType(nativeFunctions.turn), 'Array(2)');
});

test('native functions and injected code are JavaScript on the CPU', (t) => {
  for (const mode of ['cpu', 'dev']) {
    const gpu = new GPU({ mode })
      .injectNative('const base = 100; function lift(v) { return base + v; }')
      .addNativeFunction('twice', 'function twice(v) { return 2 * lift(v); }');
    t.is(gpu.createKernel('() => twice(1) + lift(0)', { output: [1] })()[0], 302);
  }
});

glTest('uniforms reach injected GLSL', (t) => {
  const gpu = new GPU({ device: 'gl' }).addNativeFunction(
    'read',
    'vec4 read() { return vec4(gain, shift.y, float(counts.w), float(mode)); }',
  );
  const kernel = gpu.createKernel('() => read()', { output: [1] });
  kernel.prependString('uniform float gain; uniform vec2 shift; uniform ivec4 counts; uniform int mode;');
  t.true(kernel.hasPrependString('uniform int mode;'));
  kernel
    .setUniform1f('gain', 0.5)
    .setUniform2f('shift', 1, 2)
    .setUniform4iv('counts', [0, 0, 0, 7])
    .setUniform1i('mode', 3);
  t.deepEqual(flat(kernel()), [0.5, 2, 7, 3]);
  t.deepEqual(flat(kernel.setUniform2fv('shift', [0, 9]).setOutput([2])()[1]), [0.5, 9, 7, 3]);
  t.throws(kernel.setUniform1i('gain', 1), { code: 'GPURS_ARGUMENT', message: /`gain`/ });
});

test('a uniform reaches the context only when it changes', (t) => {
  const calls = [];
  const kernel = new WebGLKernel('function () {}', {
    context: { uniform3fv: (_, values) => calls.push([...values]) },
    output: [1],
  });
  const values = [1, 2, 3];
  for (const last of [3, 3, 4]) kernel.setUniform3fv('tint', Object.assign(values, { 2: last }));
  t.deepEqual(calls, [
    [1, 2, 3],
    [1, 2, 4],
  ]);
  t.deepEqual(kernel.uniform3fvCache.tint, [1, 2, 4]);
  t.throws(() => kernel.run(), { code: 'GPURS_DEVICE', message: /WebGLKernel/ });
});

test('a kernel class can be driven directly', (t) => {
  const kernel = new CPUKernel('function (v, n) { return v[0] * n; }', { output: [1] });
  kernel.build([2], 3);
  t.like(kernel, { built: true, argumentTypes: ['Array', 'Float'], argumentNames: ['v', 'n'] });
  t.deepEqual(kernel.run([4], 3), Float32Array.of(12));
});

glTest('requestFallback moves a kernel to the CPU engine', (t) => {
  const kernel = new GPU({ device: 'gl' }).createKernel((a) => a + 1, { output: [1] });
  t.is(kernel.requestFallback([1], 'asked')[0], 2);
  t.deepEqual([kernel.fallbackReason, kernel.explain().device.kind], ['asked', 'cpu']);
});

test('the names of gpu.js 1.x work, and each warns once', (t) => {
  const [warn, warnings] = [console.warn, []];
  console.warn = (message) => warnings.push(message);
  const gpu = new GPU({ device: 'cpu' });
  const kernel = gpu
    .createKernel('() => add(1, 2)', { dimensions: [9] })
    .setDimensions([1])
    .setDimensions([2])
    .setWraparound(true)
    .setFloatOutput(true);
  const { sum } = kernel.setOutputToTexture(true).addSubKernelProperty('sum', add)();
  console.warn = warn;
  t.deepEqual([flat(sum.toArray()), kernel.dimensions, kernel.precision], [[3, 3], [2], 'single']);
  t.is(warnings.filter((message) => message.includes('"setDimensions"')).length, 1);
});

test('async calls give Promises, and errors reject', async (t) => {
  const kernel = new GPU({ mode: 'async' }).createKernel((v) => v[0], { output: [1] });
  const values = [3];
  const pending = kernel(values);
  values[0] = 4;
  t.deepEqual(await pending, Float32Array.of(3));
  await t.throwsAsync(kernel('text'), { code: 'GPURS_ARGUMENT' });
  t.deepEqual(await kernel.setAsyncMode(false).exec(values), Float32Array.of(4));
});

test('dev mode runs the function itself', (t) => {
  const gpu = new GPU({ mode: 'dev' });
  const seen = [];
  const kernel = gpu.createKernel(
    function (m) {
      seen.push(this.thread.x);
      return [m[0][this.thread.x], this.constants.n];
    },
    { output: [2], constants: { n: 5 } },
  );
  t.deepEqual(
    [flat(kernel(input([7, 8], [2, 1]))), seen],
    [
      [7, 5, 8, 5],
      [0, 1],
    ],
  );
  t.deepEqual(flat(gpu.createKernelMap({ sum: add }, () => 2 * add(1, 2), { output: [1] })().sum), [3]);
  t.is(
    gpu.createKernel(new Function('return hidden();'), {
      output: [1],
      functions: ['function hidden() { return 6; }'],
    })()[0],
    6,
  );
  const paint = gpu.createKernel(
    function () {
      this.color(this.thread.y, 0.5, 0);
    },
    { output: [1, 2], graphical: true },
  );
  paint();
  t.deepEqual([...paint.getPixels()], [255, 127, 0, 255, 0, 127, 0, 255]);
});

test('destroy frees the kernels, once the caller has yielded', async (t) => {
  const gpu = new GPU({ device: 'cpu' });
  const texture = gpu.createKernel(idle, { output: [1], pipeline: true })();
  const destroyed = gpu.destroy();
  t.is(texture.toArray()[0], 1);
  await destroyed;
  t.deepEqual(gpu.kernels, []);
  t.throws(() => texture.toArray(), { message: /deleted/ });
});

onEngines('explain shows the code, and which reads are gathers', (t, gpu, engine) => {
  const kernel = gpu.createKernel(
    function (near, far, order) {
      return near[this.thread.x] + far[order[this.thread.x]];
    },
    { output: [256] },
  );
  const values = new Float32Array(256);
  const { device, ir, code, gathers } = kernel.explain(values, values, values);
  t.is(device.name, gpu.device.name);
  t.regex(ir, /near/);
  t.regex(code, engine === 'gl' ? /void main/ : /ret/);
  t.deepEqual(gathers, engine === 'gl' ? [] : ['far']);
});

test('FunctionBuilder follows calls, root first', (t) => {
  const kernel = new GPU({ device: 'cpu' }).createKernel('function () { return outer(1) + Math.idle; }', {
    functions: [idle, add, 'function outer(v) { return add(v, v); }'],
  });
  const builder = FunctionBuilder.fromKernel(kernel);
  t.deepEqual(builder.traceFunctionCalls('kernel'), ['kernel', 'outer', 'add']);
  builder.addFunction('function top() { return outer(idle()); }').addFunctionNode(new FunctionNode(pair));
  t.deepEqual(builder.traceFunctionCalls('top'), ['top', 'outer', 'add', 'idle']);
  t.is(builder.getString('outer'), `${add}\nfunction outer(v) { return add(v, v); }`);
  t.deepEqual(builder.traceFunctionCalls('missing'), []);
});

test('utils and alias', (t) => {
  t.deepEqual(
    [alias('plus', add).name, alias('plus', add)(1, 2), alias('minus', (a, b) => a - b)(5, 2)],
    ['plus', 3, 3],
  );
  t.throws(() => alias('f() {}; g', add), { code: 'GPURS_ARGUMENT' });
  t.is(
    utils.getMinifySafeName(() => add),
    'add',
  );
  t.deepEqual(utils.getArgumentNamesFromString('function (a /* , z */, b = 1) {}'), ['a', 'b']);
  t.deepEqual([...utils.getDimensions([[1, 2, 3]], true)], [3, 1, 1]);
  const target = new Float32Array(4);
  utils.flattenTo(
    [
      [1, 2],
      [3, 4],
    ],
    target,
  );
  t.deepEqual(utils.splitArray(target, 2), input([1, 2, 3, 4], [2, 2]).toArray());
});

test('every export can be imported by name', async (t) => {
  const imported = await import('../index.js');
  for (const [name, value] of Object.entries(library)) t.is(imported[name], value);
});
