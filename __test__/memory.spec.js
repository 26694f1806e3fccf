'use strict';
const test = require('ava');
const { GPU } = require('..');
const { ENGINES, glTest, onTextureEngines } = require('./support/engines');
const { inProcess } = require('./support/in-process');

onTextureEngines('memoryUsage counts what a GPU holds, and Symbol.dispose frees it', async (t, gpu) => {
  const kernel = gpu.createKernel(() => 1, { output: [1000], pipeline: true, immutable: true });
  const [first, second] = [kernel(), kernel()];
  const clone = second.clone();
  t.like(gpu.memoryUsage(), { kernels: 1, programs: 1, textures: 2, textureBytes: 8000, pendingCalls: 0 });
  t.like(new GPU({ device: 'cpu' }).memoryUsage(), { kernels: 0, textures: 0 });
  for (const each of [first, second, kernel]) each[Symbol.dispose]();
  t.like(gpu.memoryUsage(), { kernels: 0, programs: 0, textures: 1, textureBytes: 4000 });
  t.is(clone.toArray()[0], 1);
  const others = [gpu.createKernel(() => 1), gpu.createPipeline((v) => v)];
  t.deepEqual([gpu.kernels, gpu.pipelines], [[others[0].kernel], [others[1].pipeline]]);
  gpu[Symbol.dispose]();
  t.deepEqual([gpu.kernels, gpu.pipelines], [[], []]);
  await gpu[Symbol.asyncDispose]();
});

onTextureEngines('what is forgotten is freed inside one synchronous loop', async (t, _, engine) => {
  const program = ({ GPU }, settings) => {
    const gpu = new GPU(settings);
    const make = (owner) => owner.createKernel(() => 1, { output: [1 << 19], pipeline: true });
    const immutable = make(gpu).setImmutable(true);
    for (let turn = 0; turn < 400; turn++)
      [immutable, make(gpu), make(new GPU(settings))].forEach((kernel) => kernel());
    const rss = process.memoryUsage.rss();
    globalThis.gc();
    return { rss, usage: gpu.memoryUsage(), isAlive: immutable.built };
  };
  const { value } = await inProcess(program, { args: [ENGINES[engine]], flags: ['--expose-gc'] });
  t.true(value.rss < 1e9, 'much of the 2.4 GB was kept');
  t.true(value.usage.kernels <= 2 && value.usage.textures <= 2);
  t.true(value.usage.pooledBytes <= 2 * 128 * 2 ** 20);
});

test('a kernel keeps a bounded number of programs', (t) => {
  const gpu = new GPU({ device: 'cpu' });
  const kernel = gpu.createKernel((n) => new Uint8Array(n).length, { output: [1] });
  for (let length = 1; length < 100; length++) t.is(kernel(length)[0], length);
  t.is(gpu.memoryUsage().programs, 64);
});

(process.platform === 'linux' ? test : test.skip)(
  'a failed allocation is a limit, and the kernel works on',
  async (t) => {
    const program = async ({ GPU, attempt }) => {
      const kernel = new GPU({ device: 'cpu' }).createKernel(() => 1, { output: [2 ** 31 - 1], precision: 'double' });
      const failures = [
        attempt(() => kernel()),
        await attempt(() => kernel.exec()),
        attempt(() => kernel.setPipeline(true)()),
      ];
      return [failures, kernel.setOutput([1])().toArray()[0]];
    };
    const { value } = await inProcess(program, { ulimit: '-d 4000000' });
    for (const failure of value[0]) t.regex(failure, /^GPURS_LIMIT out of memory/);
    t.is(value[1], 1);
  },
);

glTest("data past a device's buffer size is never cut short", async (t) => {
  const program = ({ GPU }) => {
    const values = new Uint8Array(150e6).fill(3, -1);
    const kernel = new GPU({ device: 'gl' }).createKernel((v) => v[v.length - 1], { output: [1] });
    return [kernel(values)[0], kernel.fallbackReason, kernel.gpu.device.name];
  };
  const [result, reason, name] = (await inProcess(program)).value;
  t.is(result, 3);
  if (name.includes('llvmpipe')) t.regex(reason, /150000000 bytes/);
});

test('arguments that change while they are read reach no other memory', (t) => {
  const gpu = new GPU({ device: 'cpu' });
  const kernel = gpu.createKernel(
    function (a, b) {
      return a[this.thread.x] + b[0];
    },
    { output: [4096] },
  );
  // A call looks at what kind its arguments are before it reads them. The effect comes with the last look.
  const watched = (onRead) => Object.defineProperty([1], 0, { get: () => (onRead(), 1) });
  const countReads = (reads = 0) => (
    kernel(
      [1],
      watched(() => reads++),
    ),
    reads
  );
  const readsInCall = (countReads(), countReads());
  const doing = (effect, reads = 0) => watched(() => ++reads === readsInCall && effect());
  const refused = (...args) => t.throws(() => kernel(...args), { code: 'GPURS_ARGUMENT' });
  const resizable = new Float32Array(new ArrayBuffer(16384, { maxByteLength: 16384 }));
  refused(
    resizable,
    doing(() => resizable.buffer.resize(4)),
  );
  const detached = new Float32Array(4096);
  refused(
    detached,
    doing(() => detached.length && structuredClone(detached, { transfer: [detached.buffer] })),
  );
  refused(Object.defineProperty(new Float32Array(1), 'length', { value: 4096 }), [1]);
  refused(Object.defineProperty(new Uint8Array(4096), Symbol.toStringTag, { value: 'Float64Array' }), [1]);
  // A texture and a program last until the call that has read them ends.
  const fill = gpu.createKernel((value) => value, { output: [4096], pipeline: true, immutable: true });
  const texture = fill(1);
  t.is(
    kernel(
      texture,
      doing(() => (texture.delete(), fill(50))),
    )[4095],
    2,
  );
  t.is(
    kernel(
      [5],
      doing(() => (kernel.destroy(), gpu.createKernel(() => 9, { output: [1] })())),
    )[0],
    6,
  );
  let length = 1;
  refused(new Proxy([], { get: (_, key) => (key === 'length' ? (length *= 2) : [1]) }), 'text');
  t.is(kernel([2], [1])[0], 3);
});
