'use strict';
const { setImmediate: nextTurn } = require('node:timers/promises');
const test = require('ava');
const { GPU, input } = require('..');
const { ENGINES, onEngines, onEveryMode, onTextureEngines } = require('./support/engines');
const { flat } = require('./support/oracle');
const { endless, spin } = require('./support/endless');
const { inProcess } = require('./support/in-process');

const double = (gpu, settings) =>
  gpu.createKernel(
    function (v) {
      return 2 * v[this.thread.x];
    },
    { output: [2], ...settings },
  );

onEngines('the event loop turns while a call runs, and a signal stops it', async (t, gpu, engine) => {
  const [controller, { output, turns }] = [new AbortController(), endless(engine)];
  const kernel = gpu.createKernel(spin, { output, asyncMode: true, signal: controller.signal });
  const calls = Array.from({ length: 20 }, () => kernel(turns));
  for (let turn = 0; turn < 200; turn++) await nextTurn();
  t.deepEqual([...(await double(gpu).exec([1, 2]))], [2, 4], 'a long call holds up no other kernel');
  t.is(gpu.memoryUsage().pendingCalls, 20);
  controller.abort('enough');
  await Promise.all(
    [...calls, kernel(0)].map(async (call) =>
      t.like(await t.throwsAsync(call), { code: 'GPURS_TIMEOUT', name: 'AbortError', cause: 'enough' }),
    ),
  );
  t.deepEqual([...(await kernel.setSignal(null).setOutput([2])(0))], [0, 1]);
});

onEveryMode('a timeout stops a kernel, which then works again', async (t, gpu, engine) => {
  const { output, turns } = endless(engine === 'dev' ? 'gl' : engine);
  const kernel = gpu.createKernel(spin, { output, timeout: 30 });
  t.throws(() => kernel(turns), { code: 'GPURS_TIMEOUT', message: /30 ms/ });
  await t.throwsAsync(kernel.exec(turns), { code: 'GPURS_TIMEOUT' });
  t.deepEqual([...kernel.setOutput([2]).setTimeout(60000)(0)], [0, 1]);
});

onEngines('calls settle in order, failures too, and a synchronous call comes after them', async (t, gpu) => {
  const [kernel, settled] = [
    gpu.createKernel('(n) => n + Math.floor(Math.random() * 1000) * 10', { output: [1], randomSeed: 1 }),
    [],
  ];
  const expected = [1, 2, 3].map((n) => kernel(n)[0]);
  kernel.setRandomSeed(1);
  const calls = [kernel.exec(1), kernel.exec('text'), kernel.exec(2)];
  calls.forEach((call) =>
    call.then(
      ([value]) => settled.push(value),
      ({ code }) => settled.push(code),
    ),
  );
  const last = kernel(3)[0];
  t.is(gpu.memoryUsage().pendingCalls, 0);
  await Promise.allSettled(calls);
  t.deepEqual([...settled, last], [expected[0], 'GPURS_ARGUMENT', expected[1], expected[2]]);
});

onTextureEngines('nothing that happens after a call changes it', async (t, gpu) => {
  const constants = { offsets: [100] };
  const kernel = gpu.createKernel(
    function (plain, typed, resizable, flat, texture) {
      const { x } = this.thread;
      return plain[0][x] + typed[x] + resizable[x] + flat[x] + texture[x] + this.constants.offsets[0];
    },
    { output: [2], constants },
  );
  const source = double(gpu, { pipeline: true });
  const resizable = new Uint8Array(new ArrayBuffer(2, { maxByteLength: 9 })).fill(1);
  const args = [[[1, 2]], Float32Array.of(1, 2), resizable, input([1, 2], [2]), source([1, 2])];
  const calls = [kernel.exec(...args), kernel.exec(...args)];
  args[0][0][0] = args[3].value[0] = constants.offsets[0] = NaN;
  structuredClone(args[1], { transfer: [args[1].buffer] });
  resizable.buffer.resize(0);
  source([0, 0]).delete();
  kernel.setOutput([5]).setPipeline(true).addFunction('function unused() {}');
  t.deepEqual(await Promise.all(calls), [Float32Array.of(106, 111), Float32Array.of(106, 111)]);
});

onEngines('a large result is whole, and can be transferred', async (t, gpu) => {
  const result = await gpu
    .createKernel(
      function () {
        return this.thread.x;
      },
      { output: [1e6] },
    )
    .exec();
  t.true(structuredClone(result, { transfer: [result.buffer] }).every((value, index) => value === index));
  t.is(result.length, 0);
});

onTextureEngines('each of many callers sees its own texture and pixels', async (t, gpu) => {
  const kernel = double(gpu, { pipeline: true, asyncMode: true });
  const paint = gpu.createKernel(
    function (red) {
      this.color(red / 255, 0, 0);
    },
    { output: [300, 300], graphical: true, asyncMode: true },
  );
  const ask = async (n) => [(await (await kernel([n])).toArray())[0], (await paint(n), await paint.getPixels())[0]];
  t.deepEqual(await Promise.all([1, 2, 3, 4].map(ask)), [
    [2, 1],
    [4, 2],
    [6, 3],
    [8, 4],
  ]);
  paint(7);
  paint(8);
  t.is((await paint.getPixels())[0], 8);
  paint(9);
  t.is(paint.setAsyncMode(false).getPixels()[0], 9);
});

onEngines('an async kernel map, and what explain says after it', async (t, gpu) => {
  const kernel = gpu.createKernelMap(
    {
      half: function half(v) {
        return v / 2;
      },
    },
    'function (v) { return [half(v), 1]; }',
    { output: [1] },
  );
  const { result, half } = await kernel.exec(3);
  t.deepEqual([flat(result), flat(half)], [[1.5, 1], [1.5]]);
  t.is(kernel.explain().device.name, gpu.device.name);
});

onEngines('destroy lets short calls finish, and stops long ones', async (t, gpu, engine) => {
  const { output, turns } = endless(engine);
  const long = gpu.createKernel(spin, { output });
  const calls = [long.exec(turns), long.exec(turns)].map((call) =>
    t.throwsAsync(call, { message: /has been destroyed/ }),
  );
  const short = double(gpu).exec([1, 2]);
  // The grace ends when the test says so, however busy the machine is.
  const [{ setTimeout }, timers] = [globalThis, []];
  globalThis.setTimeout = (callback) => void timers.push(callback);
  const destroyed = gpu.destroy();
  globalThis.setTimeout = setTimeout;
  t.deepEqual([...(await short)], [2, 4]);
  timers.forEach((endGrace) => endGrace());
  await Promise.all([destroyed, ...calls]);
  t.like(gpu.memoryUsage(), { kernels: 0, programs: 0, textures: 0, pendingCalls: 0 });
});

onEngines("calls leave libuv's threads free, keep the process alive, and then let it end", async (t, _, engine) => {
  const program = async ({ GPU }, settings, source, { output, turns }) => {
    const [gpu, controller] = [new GPU(settings), new AbortController()];
    const calls = [1, 2, 3].map(() => gpu.createKernel(source, { output, signal: controller.signal }).exec(turns));
    await require('node:fs/promises').stat('.');
    controller.abort();
    return [
      (await Promise.allSettled(calls)).map(({ status }) => status),
      (await gpu.createKernel(source, { output: [2] }).exec(0))[1],
    ];
  };
  const args = [ENGINES[engine], String(spin), endless(engine)];
  t.deepEqual(await inProcess(program, { args, env: { UV_THREADPOOL_SIZE: '1' } }), {
    code: 0,
    stderr: '',
    value: [['rejected', 'rejected', 'rejected'], 1],
  });
});

test('a bad signal rejects, and a synchronous call ignores an aborted one', async (t) => {
  const gpu = new GPU({ device: 'cpu' });
  await t.throwsAsync(double(gpu, { signal: 'now' }).exec([1]), { code: 'GPURS_ARGUMENT', message: /`signal`/ });
  t.is(double(gpu, { signal: AbortSignal.abort() })([1])[0], 2);
});
