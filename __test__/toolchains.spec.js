'use strict';
const { spawnSync } = require('node:child_process');
const path = require('node:path');
const { Worker } = require('node:worker_threads');
const babel = require('@babel/core');
const test = require('ava');
const esbuild = require('esbuild');
const terser = require('terser');
const ts = require('typescript');
const { GPU } = require('..');
const { glTest, hasGl, onEngines } = require('./support/engines');
const { evaluate, flat } = require('./support/oracle');

const KERNEL = `function (values, limit = 3) {
  const { x } = this.thread;
  const at = (offset = 0) => values[this.thread.x + offset];
  function square(v) { return v ** 2; }
  let [low, high] = [at(), at(1)];
  if (low > high) [low, high] = [high, low];
  const [first, second] = values;
  let sum = 0, found = false;
  for (let i = 0; i < limit; i++) {
    const weigh = () => square(i) + x;
    if (i === 1 && !found) { found = true; continue; }
    sum += weigh();
  }
  const pairs = [{ a: 1, b: 2 }, { a: x, b: 4 }];
  search: for (const value of values) {
    for (const pair of pairs) {
      if (pair.a === value) continue search;
      pair.b += value;
    }
    if (value > 6) break;
  }
  if (x > 0) for (const { b } of pairs) sum += (() => b)();
  switch (x) { case 0: sum = -Infinity; break; case 1: sum += first * second; }
  return [sum, low, high, found ? 1 : 0];
}`;
const MODULE = `module.exports = ${KERNEL};`;
const toEs5 = (compilerOptions) =>
  ts.transpileModule(MODULE, { compilerOptions: { target: 'es5', ...compilerOptions } }).outputText;

const TOOLS = {
  'esbuild with keepNames': () => esbuild.transformSync(MODULE, { keepNames: true }).code,
  'esbuild with keepNames, minified': () =>
    esbuild.transformSync(MODULE, { keepNames: true, minify: true, format: 'cjs' }).code,
  'TypeScript to ES5': () => toEs5({}),
  'TypeScript to ES5 with downlevelIteration': () => toEs5({ downlevelIteration: true }),
  'Babel to ES5': () => babel.transformSync(MODULE, { presets: [['@babel/preset-env', { targets: 'ie 11' }]] }).code,
  terser: () => terser.minify_sync(MODULE, { compress: { passes: 2 } }).code,
  'Babel, then terser': () => terser.minify_sync(TOOLS['Babel to ES5'](), { toplevel: true }).code,
  'a method': () => `module.exports = { kernel${KERNEL.slice('function'.length)} }.kernel;`,
};

for (const [tool, transform] of Object.entries(TOOLS)) {
  onEngines(`a kernel after ${tool}`, (t, gpu) => {
    const module = {};
    new Function('module', transform())(module);
    const [settings, args] = [{ output: [3] }, [[5, 2, 7, 1], 4]];
    t.deepEqual(flat(gpu.createKernel(module.exports, settings)(...args)), evaluate(KERNEL, settings, args));
  });
}

test('what fails only for being compiled to ES5 says so', (t) => {
  const code = 'module.exports = (values) => ({ ...{ first: values[0] } });';
  const outputs = [
    babel.transformSync(code, { presets: ['@babel/preset-env'] }).code,
    ts.transpileModule(code, { compilerOptions: { target: 'es5' } }).outputText,
  ];
  for (const output of outputs) {
    const module = {};
    new Function('module', output)(module);
    const kernel = new GPU({ device: 'cpu' }).createKernel(module.exports, { output: [1] });
    t.throws(() => kernel([1, 2]), { code: 'GPURS_COMPILE', message: /compiled down to ES5/ });
  }
});

onEngines('a helper that a bundler calls through its module', (t, gpu) => {
  const kernel = gpu
    .addFunction('function activate$3(v) { return v + 1; }')
    .createKernel('a => (0, import_h.activate$3)(a) + import_h.activate$3(0)');
  t.is(kernel.setOutput([1])(3)[0], 5);
});

for (const flags of [[], ['--coverage', '--coverageReporters=text-summary']]) {
  test(`a Jest project passes ${flags[0] ?? 'without coverage'}`, (t) => {
    const config = JSON.stringify({
      rootDir: path.join(__dirname, 'fixtures/jest'),
      globals: { DEVICES: hasGl ? ['cpu', 'gl'] : ['cpu'] },
      testTimeout: 120_000,
    });
    const jest = spawnSync(
      process.execPath,
      [require.resolve('jest/bin/jest'), '--runInBand', '--config', config, ...flags],
      { encoding: 'utf8' },
    );
    t.is(jest.status, 0, jest.stderr);
    t.regex(jest.stderr, /Test Suites: 2 passed/);
  });
}

glTest('every worker thread gets GL', async (t) => {
  const script = `const { GPU } = require(${JSON.stringify(path.join(__dirname, '..'))});
    const { parentPort, workerData } = require('node:worker_threads');
    parentPort.postMessage(new GPU({ mode: 'headlessgl', fallback: false }).createKernel((n) => 2 * n, { output: [1], pipeline: true })(workerData).toArray()[0]);`;
  const run = (workerData) =>
    new Promise((resolve, reject) =>
      new Worker(script, { eval: true, workerData }).on('message', resolve).on('error', reject),
    );
  t.deepEqual(await Promise.all([1, 2, 3, 4].map(run)), [2, 4, 6, 8]);
});
