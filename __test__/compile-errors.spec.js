'use strict';
const test = require('ava');
const { GPU } = require('..');

const gpu = new GPU({ device: 'cpu' });
const SOURCES = [
  'function (a) {\n  const x = this.thread.x;\n  return a[x] * gain;\n}',
  'function (a) { return helper(a); }',
  'function (a) { function f(n) { return f(n - 1); } return f(3); }',
  'function (a) { return 1 +; }',
  'function (a) { return 1; } extra',
  'a + 1',
  '(a, 1 => a)',
  'function (a) { a[0] = 1; }',
  'function (a) { return [a, a]; }',
  'function (a) { return a * 2; }',
  'function (a) { return new Float32Array(257); }',
  'function (a) { return { at: { x: 1 } }; }',
  'function (a) { if (a[0]) return [1, 2]; return 3; }',
  'function (a) { b; let b; }',
  'function (a) { return "text"; }',
  'function (a) { return {}; }',
  'function (a) { return new Map(); }',
  'function (a) { return new Array(2.5)[0]; }',
  'function (a) { return parseInt(a[0]); }',
  'function (a) { return Date.now(); }',
  'function (a) { return Object.assign({}, { x: 1 }).x; }',
  'function (a) { return BigInt(a[0]); }',
  'function (a) { return a[0].toFixed(2); }',
  'function (a) { return new Uint32Array(a.buffer)[0]; }',
  'function (a) { a.fill(0); }',
  'function (a) { for (const v of 3); }',
  'function (a) { Atomics.add(a, 0, 1); }',
  'function (a) { Atomics.add(new Int32Array(1), 0, 1); }',
  'function (a) { Atomics.wait(a, 0, 1); }',
  'function (a) { for (const key in a); }',
  'function (a) { return Math.sine(1); }',
  'function (a) { return this.constants.missing; }',
  'function (a) { return this.thread.w; }',
  'function (a) { this.color(1, 0, 0); }',
  'function (a) { total = a[0]; }',
  'function (a) { try { return a[0]; } catch {} }',
  'function (a) { const p = { x: 1 }; delete p.x; }',
  'function (a) { class P {} return new P().size(); }',
  'function (a) { const f = (n) => (n > 0 ? f(n - 1) : 0); return f(a[0]); }',
  'function (a) { return a.sort((p, q) => p - q)[0]; }',
  'async function (a) {}',
  `function (a) { ${'a[0]; '.repeat(30)}é; ${'a[0]; '.repeat(30)}}`,
];

test('each message shows the place and the fix', (t) => {
  const messageOf = (source) => {
    const kernel = gpu.createKernel(source, {
      output: [1],
      functions: ['function helper(v) {\n\treturn v.missing.part();\n}'],
    });
    return t.throws(() => kernel([1, 2, 3, 4, 5]), { instanceOf: Error, code: 'GPURS_COMPILE' }).message;
  };
  t.snapshot(SOURCES.map(messageOf).join('\n\n'));
});

test('a function that is never called is never compiled', (t) => {
  const functions = [
    function unused() {
      return new Map();
    },
    'function broken( {',
  ];
  t.is(
    gpu.createKernel('function () { function idle() { return missing; } return 2; }', { output: [1], functions })()[0],
    2,
  );
});

test('a kernel works once its mistake is mended', (t) => {
  const kernel = gpu.createKernel('function () { return twice(this.constants.n); }', { output: [1] });
  t.throws(kernel, { code: 'GPURS_COMPILE' });
  t.is(kernel.addFunction((v) => 2 * v, { name: 'twice' }).setConstants({ n: 4 })()[0], 8);
});

test('text on which swc panics is a syntax error', (t) => {
  const kernel = gpu.createKernel('function () { let i = !`${`\\u`', { output: [1] });
  t.throws(kernel, { code: 'GPURS_COMPILE', message: /^syntax error/ });
});
