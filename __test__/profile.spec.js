'use strict';
const test = require('ava');
const { GPU } = require('..');
const { onEveryMode } = require('./support/engines');
const { flat } = require('./support/oracle');

const PHASES = ['copying', 'compiling', 'running', 'readingBack'];

function double(a) {
  return 2 * a[this.thread.x];
}

function checkTimes(t, profile) {
  t.deepEqual(Object.keys(profile), ['result', 'total', ...PHASES]);
  t.true(PHASES.every((phase) => profile[phase] >= 0) && profile.total > 0);
  t.is(
    PHASES.reduce((sum, phase) => sum + profile[phase], 0),
    profile.total,
  );
}

onEveryMode("a kernel's profile has its result, and times that add up", (t, gpu) => {
  const kernel = gpu.createKernel(double, { output: [3] });
  const first = kernel.profile([1, 2, 3]);
  t.deepEqual(flat(first.result), [2, 4, 6]);
  checkTimes(t, first);
  t.true(first.compiling > 0);
  checkTimes(t, kernel.profile([4, 5, 6]));
});

onEveryMode("a pipeline's profile has its result, and times that add up", (t, gpu) => {
  const kernel = gpu.createKernel(double, { output: [3] });
  const profile = gpu.createPipeline((a) => kernel(kernel(a))).profile([1, 2, 3]);
  t.deepEqual(flat(profile.result), [4, 8, 12]);
  checkTimes(t, profile);
});

test('profile runs an async kernel now, and throws what a call would', (t) => {
  const kernel = new GPU({ device: 'cpu' }).createKernel(double, { output: [2], asyncMode: true, checkBounds: true });
  t.throws(() => kernel.profile([1]), { code: 'GPURS_BOUNDS' });
  t.deepEqual(flat(kernel.profile([1, 2]).result), [2, 4]);
});

test('profile cannot be a step', (t) => {
  const gpu = new GPU({ device: 'cpu' });
  const kernel = gpu.createKernel(double, { output: [2] });
  t.throws(() => gpu.createPipeline((a) => kernel.profile(a).result).run([1, 2]), { message: /profile the pipeline/ });
});
