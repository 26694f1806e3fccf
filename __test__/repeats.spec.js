'use strict';
// A loop of like calls takes a faster way than the first call did, and settles on few programs.
const test = require('ava');
const { GPU, input } = require('..');
const { isEs, onEngines } = require('./support/engines');
const { flat, randomSource } = require('./support/oracle');

function scale(values, factor) {
  return values[this.thread.x] * factor + this.constants.offset;
}

/** Each changes a kernel or its arguments in the middle of a loop, and gives the arguments. */
const CHANGES = {
  contents: () => [Float32Array.of(5, 6), 0.5],
  length: () => [Float32Array.of(5), 2],
  type: () => [Int8Array.of(-5, 6), true],
  container: () => [input([7, 8], [2]), 2],
  output: (kernel) => void kernel.setOutput([3]),
  'output, in place': (kernel) => void kernel.output.push(2),
  constant: (kernel) => void (kernel.constants.offset = 0.25),
  format: (kernel) => void kernel.setFormat('Int8Array'),
  reduce: (kernel) => void kernel.setReduce('sum'),
  flat: (kernel) => void kernel.setOutput([2, 2]).setFlat(true),
  pipeline: (kernel) => void kernel.setPipeline(true),
  sources: (kernel) => void kernel.addSubKernel({ source: 'function f() {}', property: 'f' }),
};

for (const [name, change] of Object.entries(CHANGES)) {
  test(`a loop of small calls sees a change of ${name}`, (t) => {
    const gpu = new GPU({ device: 'cpu' });
    const usual = [Float32Array.of(1, 2), 3];
    const [looping, fresh] = [40, 0].map((calls) => {
      const kernel = gpu.createKernel(scale, { output: [2], constants: { offset: 100 } });
      const earlier = Array.from({ length: calls }, () => kernel(...usual));
      const args = change(kernel) ?? usual;
      const later = Array.from({ length: 40 }, () => kernel(...args));
      t.true(earlier.every((result) => String(result) === '103,106' && result.buffer.byteLength === 8));
      return later.map((result) => [result.constructor, result.toArray?.() ?? result]);
    });
    t.deepEqual(looping, Array(40).fill(fresh[0]));
  });
}

test('small calls draw the same random numbers, and throw the same errors, as any other', async (t) => {
  const gpu = new GPU({ device: 'cpu' });
  const source = 'function (n) { while (n > 100) n += 1; return Math.random() + (n & 1); }';
  const [now, later] = [1, 2].map(() => gpu.createKernel(source, { output: [2], randomSeed: 1 }));
  for (let n = 0; n < 60; n += n % 7 ? 1 : 0.5) t.deepEqual(now(n), await later.exec(n));
  t.throws(() => now(101), { code: 'GPURS_LOOP_LIMIT' });
  t.throws(() => now('text'), { code: 'GPURS_ARGUMENT' });
});

onEngines('arguments that are sometimes whole settle on few programs, and stay exact when whole', (t, gpu) => {
  function mix(a, b, c, d, e, f) {
    let steps = 0;
    for (let i = 0; i < f % 5; i++) steps += a;
    return [(a * 40503 + b) & 255, (c * d * 7) % 13, a * c === b * d + 1, Math.floor((e * 9973) / (f + 1)) % 7, steps];
  }
  const [kernel, random] = [gpu.createKernel(mix, { output: [1] }), randomSource(3)];
  const whole = () => Math.floor(random() * 30000);
  for (let call = 0; call < 300; call++) kernel(...Array.from({ length: 6 }, () => whole() / 2));
  // A program that serves both cases takes doubles, which OpenGL ES lacks.
  if (!isEs || gpu.device.kind === 'cpu') t.true(gpu.memoryUsage().programs < 20);
  for (let call = 0; call < 300; call++) {
    const args = Array.from({ length: 6 }, whole);
    t.deepEqual(flat(kernel(...args)), mix(...args).map(Number), String(args));
  }
});
