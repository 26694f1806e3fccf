'use strict';
// Steps of a pipeline that the CPU engine runs together, a band of rows at a time.
const test = require('ava');
const { GPU } = require('..');
const { onEngines } = require('./support/engines');
const { inProcess } = require('./support/in-process');
const { checkRandomPipeline } = require('./support/pipeline-generator');

const CELLS = 1 << 21;

function next(a) {
  return a[this.thread.x] + 1;
}

onEngines(
  'random pipelines give what their kernels give one by one',
  (t, gpu, engine) => {
    const first = engine === 'cpu' ? 0 : 100;
    for (let seed = first; seed < first + 12; seed++) t.is(checkRandomPipeline(seed, [gpu]), undefined);
  },
  ['cpu', 'cpu-f64'],
);

test('what the steps of a group pass on never exists at full size', async (t) => {
  const program = ({ GPU }) => {
    const gpu = new GPU({ device: 'cpu' });
    const ramp = gpu.createKernel('function () { return this.thread.y; }', { output: [4096, 16384] });
    const sum = 'function (a) { const { x, y } = this.thread; return a[y - 1][x] + a[y + 1][x]; }';
    const smooth = gpu.createKernel(sum, { output: [4096, 16384] });
    const column = gpu.createKernel('function (a) { return a[this.thread.x][7]; }', { output: [16384] });
    const before = process.resourceUsage().maxRSS;
    const result = gpu.createPipeline(() => column(smooth(ramp()))).run();
    return {
      samples: [result[0], result[9000], result[16383]],
      growth: 1024 * (process.resourceUsage().maxRSS - before),
    };
  };
  const { value } = await inProcess(program, { env: { GPURS_THREADS: '2' } });
  t.deepEqual(value.samples, [1, 18000, 16382]);
  t.true(value.growth < 128e6, 'either result is 268 MB');
});

test('a group runs async, on one thread, and into a texture', async (t) => {
  const gpu = new GPU({ device: 'cpu' });
  const step = gpu.createKernel(next, { output: [CELLS] });
  const start = new Float32Array(CELLS).map((_, index) => index);
  const isRight = (result) => result.length === CELLS && result.every((value, index) => value === index + 3);
  const pipeline = (settings) => gpu.createPipeline((a) => step(step(step(a))), settings);
  t.true(isRight(await pipeline()(gpu.upload(start))));
  t.true(isRight(pipeline({ threads: false }).run(start)));
  t.true(isRight(pipeline({ pipeline: true }).run(start).toArray()));
});

test('a step fails even in cells that no later step reads', (t) => {
  const gpu = new GPU({ device: 'cpu' });
  const checked = gpu.createKernel(next, { output: [CELLS], checkBounds: true });
  const half = gpu.createKernel(next, { output: [CELLS / 2] });
  const pipeline = gpu.createPipeline((a) => half(checked(a)));
  t.throws(() => pipeline.run(new Float32Array(CELLS - 1)), { code: 'GPURS_BOUNDS' });
});

test("a pipeline's timeout stops a group", async (t) => {
  const gpu = new GPU({ device: 'cpu' });
  const step = gpu.createKernel(next, { output: [8 * CELLS] });
  const many = (a) => Array.from({ length: 5000 }).reduce((last) => step(last), a);
  await t.throwsAsync(gpu.createPipeline(many, { timeout: 20 })([0]), { code: 'GPURS_TIMEOUT' });
});
