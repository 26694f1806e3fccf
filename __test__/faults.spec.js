'use strict';
const fs = require('node:fs');
const path = require('node:path');
const test = require('ava');
const { glTest, hasGl } = require('./support/engines');
const { inProcess } = require('./support/in-process');
const { wrappedEgl } = require('./support/wrapped-egl');

const { folder, library } = wrappedEgl('faulty-egl.c');
const env = { GPURS_LIBEGL: library };

glTest('a lost context is reported, its textures say so, and the next call makes a new one', async (t) => {
  const program = async ({ GPU, attempt }) => {
    const kernel = new GPU({ device: 'gl', fallback: false }).createKernel((v) => v[0] + 1, {
      output: [1],
      pipeline: true,
      immutable: true,
    });
    const outcomes = [];
    for (const call of [kernel, kernel.exec]) {
      const texture = await call([1]);
      process.env.FAULT = 'reset';
      const failure = await attempt(() => call([2]));
      delete process.env.FAULT;
      outcomes.push([
        failure,
        attempt(() => texture.toArray()),
        await attempt(() => call(texture)),
        (await call([3])).toArray()[0],
      ]);
    }
    return outcomes;
  };
  const { code, value } = await inProcess(program, { env });
  t.is(code, 0);
  for (const [failure, read, passed, next] of value) {
    t.regex(failure, /^GPURS_DEVICE the GL context was lost.*GL_CONTEXT_LOST/);
    for (const use of [read, passed]) t.regex(use, /^GPURS_DEVICE the texture was lost/);
    t.is(next, 4);
  }
});

glTest('when no new context can be made, kernels fall back until one can', async (t) => {
  const program = ({ GPU, attempt }) => {
    const [lenient, strict] = [true, false].map((fallback) =>
      new GPU({ device: 'gl', fallback }).createKernel(() => 5, { output: [1] }),
    );
    process.env.FAULT = 'reset gone';
    const outcomes = [attempt(lenient), lenient()[0], lenient.fallbackReason, attempt(strict)];
    delete process.env.FAULT;
    return [...outcomes, attempt(() => strict()[0])];
  };
  const [lost, result, reason, refused, recovered] = (await inProcess(program, { env })).value;
  t.regex(lost, /^GPURS_DEVICE/);
  t.deepEqual([result, recovered], [5, 5]);
  for (const text of [reason, refused]) t.regex(text, /no new one could be made/);
});

glTest('a device that is out of memory gives a limit, and then works again', async (t) => {
  const program = ({ GPU, attempt }) => {
    const kernel = new GPU({ device: 'gl' }).createKernel(() => 5, { output: [100] });
    kernel.build();
    process.env.FAULT = 'memory';
    const failure = attempt(kernel);
    delete process.env.FAULT;
    return [failure, kernel()[99], kernel.fallbackReason];
  };
  t.deepEqual((await inProcess(program, { env })).value, [
    'GPURS_LIMIT the GL device ran out of memory while allocating 400 bytes',
    5,
    null,
  ]);
});

test('a broken libEGL means the CPU engine, and a reason', async (t) => {
  const program = ({ GPU }) => [new GPU().device, new GPU().createKernel(() => 4, { output: [1] })()[0]];
  const text = path.join(folder, 'text.so');
  fs.writeFileSync(text, 'not a library');
  const broken = [{ GPURS_LIBEGL: text }, { GPURS_LIBEGL: 'libm.so.6' }, { __EGL_VENDOR_LIBRARY_FILENAMES: text }];
  for (const each of hasGl ? [...broken, { ...env, FAULT: 'gone' }] : broken) {
    const [device, result] = (await inProcess(program, { env: each })).value;
    t.deepEqual([device.kind, result], ['cpu', 4]);
    t.regex(device.reason, /EGL/);
  }
});
