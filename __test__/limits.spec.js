'use strict';
const test = require('ava');
const { GPU } = require('..');
const { glTest, onEngines } = require('./support/engines');

const run = (gpu, source, ...args) => gpu.createKernel(source, { output: [3] })(...args);
const onCpu = ['cpu', 'cpu-f64'];

const NESTINGS = {
  parentheses: (n) => `return ${'('.repeat(n)}a${')'.repeat(n)};`,
  'array literals': (n) => `const b = ${'['.repeat(n)}a${']'.repeat(n)}; return a;`,
  'unary operators': (n) => `return ${'~'.repeat(n)}a;`,
  powers: (n) => `return a${'**1'.repeat(n)};`,
  ternaries: (n) => `return ${'a>9?1:'.repeat(n)}a;`,
  assignments: (n) => `return ${'a='.repeat(n)}a;`,
  blocks: (n) => `${'{'.repeat(n)}return a;${'}'.repeat(n)}`,
  branches: (n) => `${'if(a>1){'.repeat(n)}return a;${'}'.repeat(n)}`,
  'else-if chains': (n) => `${'if(a>9);else '.repeat(n)}return a;`,
  labels: (n) => `${Array.from({ length: n }, (_, label) => `l${label}:`).join('')}return a;`,
  objects: (n) => `const b = ${'{a:'.repeat(n)}a${'}'.repeat(n)}; return a;`,
  loops: (n) => `${'while(a)'.repeat(n)}return a;`,
};

for (const [form, nest] of Object.entries(NESTINGS)) {
  test(`nested ${form} work up to the limit, and are refused past it`, (t) => {
    const gpu = new GPU({ device: 'cpu' });
    t.is(run(gpu, `function (a) { ${nest(240)} }`, 5)[0], 5);
    for (const depth of [300, 70_000])
      t.throws(() => run(gpu, `function (a) { ${nest(depth)} }`, 5), { code: 'GPURS_LIMIT', message: /256/ });
  });
}

test('a chain of operators is not nesting', (t) => {
  const gpu = new GPU({ device: 'cpu' });
  t.is(run(gpu, `function (a) { return a${'|a'.repeat(70_000)}; }`, 5)[0], 5);
  t.is(run(gpu, `function (a) { if (a${'&&a>1'.repeat(2000)}) return a${'||a'.repeat(2000)}; }`, 5)[0], 5);
});

test('source, inlined code and outputs have limits', (t) => {
  const gpu = new GPU({ device: 'cpu' });
  t.throws(() => run(gpu, `function () { /*${' '.repeat(2 ** 20)}*/ }`), { code: 'GPURS_LIMIT', message: /1 MiB/ });
  const doubling = Array.from({ length: 40 }, (_, n) => `function f${n + 1}(v) { return f${n}(v) + f${n}(v + 1); }`);
  t.throws(() => run(gpu, `function (a) { function f0(v) { return v; } ${doubling.join('')} return f40(a); }`, 1), {
    code: 'GPURS_LIMIT',
    message: /inlining/,
  });
  const copies = ['a', 'b', 'c', 'd'].map((name, index) => `const ${'bcde'[index]} = [${Array(500).fill(name)}];`);
  t.is(run(gpu, `function (a) { ${copies.join('')} return e[9][8][7][this.thread.x]; }`, 4)[2], 4);
  for (const arrays of ['new Float32Array(16385)', 'new Array(1e9)', '[new Float64Array(5000), new Int16Array(13000)]'])
    t.throws(() => run(gpu, `function () { const a = ${arrays}; }`), { code: 'GPURS_LIMIT', message: /64 KiB/ });
  t.is(run(gpu, 'function () { const f = () => new Float32Array(16000).length; return f() + f(); }')[0], 32000);
  for (const output of [[2 ** 33], [65536, 65536]])
    t.throws(() => gpu.createKernel('() => 1', { output })(), { code: 'GPURS_LIMIT', message: /2147483647/ });
  t.throws(() => gpu.createKernel('() => [1, 2]', { output: [2 ** 30] })(), { code: 'GPURS_LIMIT' });
});

onEngines('a runaway loop throws, names its line, and leaves the kernel working', (t, gpu, engine) => {
  const kernel = gpu.createKernel(
    'function (n) {\n let s = 1;\n while (s > n - this.thread.x) s = 3 - s;\n return s; }',
    { output: [40], fallback: engine === 'gl' },
  );
  t.throws(() => kernel(0), { code: 'GPURS_LOOP_LIMIT', message: /line 3/ });
  t.is(kernel(99)[39], 1);
});

onEngines(
  'a loop with no way out throws',
  (t, gpu) => {
    for (const loop of [
      'for (;;);',
      'for (let i = 0; i < 5; i += 0);',
      'for (let i = 0; i < Infinity; i++);',
      'for (let i = 1; i !== 10; i += 2);',
    ]) {
      t.throws(() => run(gpu, `function () { ${loop} return 1; }`), { code: 'GPURS_LOOP_LIMIT' });
    }
  },
  onCpu,
);

onEngines(
  'a counted loop may run past the guard',
  (t, gpu) => {
    t.is(
      run(gpu, 'function (n) { let h = 0; for (let i = 0; i < n; i++) h ^= i; return h >>> 8; }', 2 ** 24 + 1001)[0],
      (2 ** 24 + 1000) >>> 8,
    );
  },
  onCpu,
);

onEngines('loopMaxIterations stops the loops that gpu.js stops', (t, gpu) => {
  const count = (loop) =>
    gpu.createKernel(`function (n) { let s = 0; ${loop} return s; }`, {
      output: [1],
      loopMaxIterations: 10,
      constants: { n: 30 },
    })(50)[0];
  t.deepEqual(
    ['while (s < n) s++;', 'do s++; while (true);', 'for (let i = 0; i < n; i++) s++;'].map(count),
    [10, 10, 10],
  );
  t.deepEqual(
    ['for (let i = 0; i < 20; i++) s++;', 'for (let i = 0; i < this.constants.n; i++) s++;'].map(count),
    [20, 30],
  );
});

onEngines('a kernel with more live values than registers is right', (t, gpu) => {
  const names = Array.from({ length: 60 }, (_, index) => `v${index}`);
  const body = `let ${names.map((name, index) => `${name} = x + ${index}, u${name} = n + ${index}`)};
    for (let i = 0; i < n; i++) { ${names.map((name, index) => `${name} = (${name} + ${names.at(index - 1)} * 0.5 + u${name}) % 64; u${name} = (u${name} * 3 + i) & 63; ${name} = Math.floor(${name});`).join('')} }
    return ${names.join(' + ')};`;
  const result = gpu.createKernel(`function (n) { const x = this.thread.x; ${body} }`, { output: [70] })(20);
  t.deepEqual(
    [...result],
    Array.from({ length: 70 }, (_, x) => new Function('x', 'n', body)(x, 20)),
  );
});

glTest('branches that nest deeper than a driver can follow are right, or refused', (t) => {
  const gpu = new GPU({ mode: 'headlessgl', fallback: false });
  const nested = (depth) => {
    const opening = Array.from({ length: depth }, (_, level) => `if (v[this.thread.x] > ${level}) { r += v[0];`);
    return () => [
      ...run(gpu, `function (v) { let r = 0; ${opening.join('')}${'}'.repeat(depth)} return r; }`, [1, 65, 200]),
    ];
  };
  t.deepEqual(nested(70)(), [1, 65, 70]);
  if (gpu.device.name.includes('llvmpipe')) t.throws(nested(100), { code: 'GPURS_DEVICE', message: /nest/ });
  else t.deepEqual(nested(100)(), [1, 65, 100]);
});
