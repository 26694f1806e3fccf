'use strict';
// What a hardware GPU would be asked to do. A libEGL that claims to be one records the calls, and the real driver runs them.
const fs = require('node:fs');
const path = require('node:path');
const { glTest } = require('./support/engines');
const { inProcess } = require('./support/in-process');
const { wrappedEgl } = require('./support/wrapped-egl');

const { folder, library } = wrappedEgl('recording-egl.c');
let runs = 0;

/**
 * Gives the value of `program`, and all events. The program also gets `kernel(body, settings)`, `gpu`, and
 * `count(call)`, which gives how often each event happens during `call`.
 */
async function recorded(program, env) {
  const withHelpers = `(library) => {
    const events = () => require('node:fs').readFileSync(process.env.RECORD, 'utf8').match(/^\\w+/gm) ?? [];
    const gpu = new library.GPU({ device: 'hardware', fallback: false });
    const kernel = (body, settings) => gpu.createKernel('function (a, b) { const { x, y } = this.thread; ' + body + ' }', settings);
    const count = (call) => {
      const [before, counts] = [events().length, { dispatch: 0, wait: 0, map: 0 }];
      call();
      for (const event of events().slice(before)) if (event in counts) counts[event]++;
      return counts;
    };
    return (${program})({ ...library, gpu, kernel, count });
  }`;
  const RECORD = path.join(folder, `record-${runs++}`);
  fs.writeFileSync(RECORD, '');
  const { value } = await inProcess(withHelpers, { env: { GPURS_LIBEGL: library, RECORD, ...env } });
  return { value, events: fs.readFileSync(RECORD, 'utf8').trim().split('\n') };
}

glTest('no storage buffer is mapped, nothing calls glFinish, and the context is released at exit', async (t) => {
  const { value, events } = await recorded(({ gpu, kernel }) => {
    const [words, long] = [new Int32Array(1), gpu.upload(new Float32Array(5e6).map((_, index) => index))];
    kernel('Atomics.add(a, 0, b[x]);', { output: [3], checkBounds: true })(words, [1, 2, 3]);
    return [words[0], kernel('return a[x];', { output: [5000], reduce: 'sum' })(long, 0), long.toArray().at(-1)];
  });
  t.deepEqual(value, [6, 12497500, 4999999]);
  t.deepEqual([...new Set(events)].sort(), ['destroy', 'dispatch', 'map', 'wait']);
  t.is(events.at(-1), 'destroy');
});

glTest(
  'a call from a texture to a texture does not wait, and a long pipeline waits only to bound its queue',
  async (t) => {
    const { value } = await recorded(({ gpu, kernel, count }) => {
      const body = 'let s = 0; for (let j = -2; j <= 2; j++) s += a[y + j][x] * a[y][x + j]; return Math.sin(s);';
      const [step, start] = [
        kernel(body, { output: [64, 64], pipeline: true }),
        gpu.upload(new Float32Array(4096), [64, 64]),
      ];
      const steps = (length, settings) =>
        gpu.createPipeline((a) => Array.from({ length }).reduce((last) => step(last, 0), a), settings);
      const calls = [
        () => step(start, 0),
        ...[steps(60, { pipeline: true }), steps(100, { pipeline: true }), steps(100)].map(
          (pipeline) => () => pipeline.run(start),
        ),
      ];
      return calls.map((call) => (call(), start.toArray(), count(call)));
    });
    t.deepEqual(value, [
      { dispatch: 1, wait: 0, map: 0 },
      { dispatch: 60, wait: 0, map: 0 },
      // The queue holds 64.
      { dispatch: 100, wait: 36, map: 0 },
      { dispatch: 100, wait: 100, map: 1 },
    ]);
  },
);

glTest('a pipeline reads one status for all its steps, and still names the step that fails', async (t) => {
  const { value } = await recorded(({ gpu, kernel, count, attempt }) => {
    const step = kernel('return a[x + b[0]] + 1;', { output: [64], checkBounds: true });
    const pipeline = gpu.createPipeline((a, shift) =>
      Array.from({ length: 20 }).reduce((last) => step(last, [0]), step(a, shift)),
    );
    const run = (shift) => pipeline.run(new Float32Array(64), [shift])[63];
    return [run(0), count(() => run(0)).map, attempt(() => run(1)), run(0)];
  });
  t.deepEqual(value.toSpliced(2, 1), [21, 2, 21], 'one read is of the result');
  t.regex(value[2], /^GPURS_BOUNDS the index 64 .*a\[x \+ b\[0\]\]/s);
});

glTest('five element-wise steps are one dispatch, and a reduction reads back once', async (t) => {
  const { value } = await recorded(({ gpu, kernel, count }) => {
    const output = [1 << 20];
    const [add, times, root] = ['a[x] + b[x]', 'a[x] * b[x]', 'Math.sqrt(a[x])'].map((value) =>
      kernel(`return ${value};`, { output }),
    );
    const pipeline = gpu.createPipeline((a, b) => add(root(add(times(a, a), times(b, b)), 0), a));
    const [a, b] = [3, 4].map((number) => new Float32Array(output[0]).fill(number));
    const sum = kernel('return a[x];', { output, reduce: 'sum' });
    return [
      pipeline.run(a, b).every((cell) => cell === 8),
      sum(a, 0),
      count(() => pipeline.run(a, b)).dispatch,
      count(() => sum(a, 0)).map,
    ];
  });
  t.deepEqual(value, [true, 3 << 20, 1, 1]);
});

glTest('a matrix product reads its buffers once for 64 cells', async (t) => {
  const { value } = await recorded(({ kernel, input }) => {
    const size = 1024;
    const [a, b] = [3, 5].map((step) =>
      new Float32Array(size * size).map((_, index) => (index * step + (index >> 10)) % 7),
    );
    const product = kernel('let s = 0; for (let i = 0; i < 1024; i++) s += a[y][i] * b[i][x]; return s;', {
      output: [size, size],
    });
    const result = product(input(a, [size, size]), input(b, [size, size]));
    const cell = (x, y) =>
      a.subarray(y * size, (y + 1) * size).reduce((sum, number, i) => sum + number * b[i * size + x], 0);
    return {
      isRight: result.every((row, y) => row[(y * 77) % size] === cell((y * 77) % size, y)),
      code: product.explain().code,
    };
  });
  t.true(value.isRight);
  // The outer loop does 16 iterations of 16 cells, which have 512 reads in all. The inner loop reads no input.
  const reads = value.code.split('for (;;)').map((part) => part.match(/= gpurs_b[01]\[/g)?.length ?? 0);
  t.deepEqual([reads[1], reads.reduce((a, b) => a + b)], [8, 8]);
});

function knownAnswers({ gpu }) {
  const { right, wrong } = require(require('node:path').join(process.env.ROOT, 'bin/verify/answers')).checkAnswers(gpu);
  return { wrong, hasMany: right > 150 };
}

glTest("a GPU's shaders give the known answers", async (t) => {
  const { value } = await recorded(knownAnswers, { ROOT: path.join(__dirname, '..') });
  t.deepEqual(value, { wrong: [], hasMany: true });
});

glTest('a driver that ignores `precise` is found out, and gives no wrong answer', async (t) => {
  const { value } = await recorded(knownAnswers, { ROOT: path.join(__dirname, '..'), DROP_PRECISE: '1' });
  t.deepEqual(value, { wrong: [], hasMany: true });
});
