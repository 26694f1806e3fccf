'use strict';
// Steps of a pipeline that the CPU engine runs together: fused into one kernel, or a band of rows at a time.
const test = require('ava');
const { GPU, input } = require('..');
const { glTest, isEs } = require('./support/engines');
const { inProcess } = require('./support/in-process');
const { SMALL_CACHE, checkRandomPipeline } = require('./support/pipeline-generator');
const { testContext } = require('./support/test-devices');

const CELLS = 1 << 21;
const GRID = [128, 512];

function next(a) {
  return a[this.thread.x] + 1;
}

const withSmallCache = () => new GPU({ context: testContext('host', SMALL_CACHE), fallback: false });

/** `build` gets a maker of kernels, and gives the pipeline's function. */
function groupsOf(build, gpu = withSmallCache()) {
  const kernel = (body, settings) =>
    gpu.createKernel(`function (a, b) { const { x, y } = this.thread; ${body} }`, { output: GRID, ...settings });
  const unary = (body, settings) => {
    const made = kernel(body, settings);
    return (a, b = 0) => made(a, b);
  };
  const pipeline = gpu.createPipeline(build(unary));
  pipeline.run(input(new Float32Array(GRID[0] * GRID[1]).fill(1), GRID));
  return pipeline.explain().groups;
}

const DOUBLE = 'return 2 * a[y][x];';
const BLUR = 'let s = 0; for (let j = -2; j <= 2; j++) s += a[y + j][x] + a[y][x + j]; return s;';

test('random pipelines give what their kernels give one by one', (t) => {
  const [gpu, groups] = [withSmallCache(), []];
  const collect = (explanation) => groups.push(...explanation.groups);
  for (let seed = 0; seed < 80; seed++) t.is(checkRandomPipeline(seed, [gpu], collect), undefined);
  t.true(groups.filter(({ tile }) => tile).length > 10, 'many run in bands');
  t.true(groups.filter(({ kernels }) => kernels.some((steps) => steps.length > 1)).length > 10, 'many are fused');
});

test('element-wise steps become one kernel, with a reduction or a picture after them too', (t) => {
  const endings = [[DOUBLE], [DOUBLE, { reduce: 'sum' }], ['this.color(a[y][x], 0, 0);', { graphical: true }]];
  for (const ending of endings) {
    const groups = groupsOf((kernel) => {
      const [double, sum, last] = [kernel(DOUBLE), kernel('return a[y][x] + b[y][x];'), kernel(...ending)];
      return (a) => last(sum(double(a), double(double(a))));
    });
    const steps = [0, 1, 2, 3, 4];
    t.deepEqual(groups, [{ steps, kernels: [steps], tile: null, reason: 'the pipeline returns it' }]);
  }
});

test('stencils run in bands, whether they clamp, wrap around, stride or are reduced', (t) => {
  const clamped = BLUR.replace('y + j', 'Math.min(Math.max(y + j, 0), 511)');
  const wrapped = BLUR.replace('y + j', '(y + j + 512) % 512');
  for (const second of [
    [BLUR],
    [clamped],
    [wrapped],
    [BLUR, { reduce: 'sum' }],
    [BLUR.replace('y + j][x] + a[y]', '2 * y + j][x] + a[2 * y]'), { output: [128, 256] }],
  ]) {
    const [group, ...others] = groupsOf((kernel) => {
      const steps = [kernel(BLUR), kernel(...second)];
      return (a) => steps[1](steps[0](a));
    });
    t.deepEqual([group.kernels, others], [[[0], [1]], []], second[0]);
    t.true(group.tile[0] === 128 && group.tile[1] < 64);
  }
});

test('a statistic of each row runs in the bands of the steps around it', (t) => {
  const groups = groupsOf((kernel) => {
    const total = kernel('let s = 0; for (const value of a[x]) s += value; return s;', { output: [GRID[1]] });
    const [power, share] = [kernel('return Math.exp(a[y][x]);'), kernel('return a[y][x] / b[y];')];
    return (a) => share((a = power(a)), total(a));
  });
  t.deepEqual(
    groups.map(({ steps }) => steps),
    [[0, 1, 2]],
  );
});

test('explain says why a step stands alone', (t) => {
  const reasonOfFirst = (first, second) =>
    groupsOf((kernel) => {
      const steps = [kernel(...first), kernel(...second)];
      return (a) => steps[1](steps[0](a));
    })[0].reason;
  t.regex(reasonOfFirst([DOUBLE, { checkBounds: true }], [BLUR]), /checkBounds/);
  t.regex(reasonOfFirst([DOUBLE, { timeout: 60_000 }], [BLUR]), /timeout/);
  t.regex(reasonOfFirst([BLUR], ['return a[x][y % 128] + a[x + 1][y % 128];']), /far apart/);
  t.regex(reasonOfFirst([DOUBLE, { reduce: 'sum' }], ['return a;']), /reduces/);
  t.regex(reasonOfFirst([DOUBLE, { output: [8, 8] }], [DOUBLE, { output: [8, 8] }]), /small/);
});

glTest('on GL steps are fused, but do not run in bands', (t) => {
  const build = (kernel) => {
    const [double, blur] = [kernel(DOUBLE), kernel(BLUR)];
    return (a) => double(blur(blur(a)));
  };
  const groups = groupsOf(build, new GPU({ mode: 'headlessgl', fallback: false }));
  t.deepEqual(
    groups.map(({ kernels }) => kernels),
    [[[0]], [[1, 2]]],
  );
});

glTest('random pipelines give what their kernels give one by one [gl]', (t) => {
  // Some steps give doubles, which OpenGL ES lacks.
  const gpu = new GPU({ mode: 'headlessgl', fallback: isEs });
  for (let seed = 100; seed < 125; seed++) t.is(checkRandomPipeline(seed, [gpu]), undefined);
});

test('explain needs a call', (t) => {
  const pipeline = new GPU({ device: 'cpu' }).createPipeline((a) => a);
  t.throws(() => pipeline.explain(), { code: 'GPURS_ARGUMENT', message: /call it first/ });
});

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
