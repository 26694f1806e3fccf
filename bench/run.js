'use strict';
// Times each workload on each engine and as plain JavaScript, and checks every result against the latter.
//   npm run bench -- [--engines cpu,cpu-f64,gl] [--only name,name]
const { parseArgs } = require('node:util');
const { GPU, Input } = require('..');
const { medianMs } = require('./data');
const workloads = require('./workloads');

const ENGINES = { cpu: { device: 'cpu' }, 'cpu-f64': { mode: 'cpu' }, gl: { mode: 'headlessgl', fallback: false } };
const TOLERANCE = 1e-3;

/** The kernel in ordinary loops, compiled anew so that V8 specialises them for it. */
function plainJavaScript({ kernel, settings: { output, constants }, args, steps = 1, calls = 1 }) {
  const [width, height = 1, depth = 1] = output;
  const fill = new Function(
    'kernel',
    'self',
    'args',
    'values',
    `
    let next = 0;
    for (let z = 0; z < ${depth}; z++) for (let y = 0; y < ${height}; y++) for (let x = 0; x < ${width}; x++) {
      self.thread.x = x, self.thread.y = y, self.thread.z = z;
      const cell = kernel.call(self, ${args.map((_, index) => `args[${index}]`)});
      if (typeof cell === 'number') values[next++] = cell;
      else for (let index = 0; index < cell.length; index++) values[next++] = cell[index];
    }
    return values;`,
  );
  const self = { thread: { x: 0, y: 0, z: 0 }, constants };
  const plain = args.map((arg) => (arg instanceof Input ? arg.toArray() : arg));
  const length = width * height * depth * (kernel.apply(self, plain).length ?? 1);
  return () => {
    let values;
    for (let run = 0; run < steps * calls; run++) {
      values = fill(
        kernel,
        self,
        values && steps > 1 ? [new Input(values, output).toArray()] : plain,
        new Float32Array(length),
      );
    }
    return values;
  };
}

function onEngine(engine, { kernel, settings, args, steps = 1, calls = 1 }) {
  const run = new GPU(ENGINES[engine]).createKernel(kernel, settings);
  return () => {
    let result;
    for (let call = 0; call < calls; call++) result = run(...args);
    for (let step = 1; step < steps; step++) result = run(result);
    return result;
  };
}

function check(title, result, expected, outliers = 0) {
  const rows = [result.toArray?.() ?? result].flat(3);
  let [next, wrong] = [0, 0];
  for (const row of rows) {
    for (const value of row)
      wrong += !(Math.abs(value - expected[next]) <= TOLERANCE * Math.max(1, Math.abs(expected[next++])));
  }
  if (next !== expected.length || wrong > outliers * next)
    throw new Error(`${title}: ${wrong} of ${next} numbers are wrong`);
}

const { values: options } = parseArgs({ options: { engines: { type: 'string' }, only: { type: 'string' } } });
const engines =
  options.engines?.split(',') ?? Object.keys(ENGINES).filter((engine) => engine !== 'gl' || GPU.isHeadlessGLSupported);
const rows = {};
for (const name of options.only?.split(',') ?? Object.keys(workloads)) {
  const workload = workloads[name]();
  const reference = plainJavaScript(workload);
  const expected = reference();
  rows[name] = { javascript: medianMs(reference, 0) };
  for (const engine of engines) {
    const call = onEngine(engine, workload);
    rows[name][engine] = medianMs(call, 500);
    check(`${name} on ${engine}`, call(), expected, workload.outliers);
  }
}

console.log('Median ms for a call');
const rounded = (row) =>
  Object.fromEntries(Object.entries(row).map(([engine, ms]) => [engine, Number(ms.toPrecision(3))]));
console.table(Object.fromEntries(Object.entries(rows).map(([name, row]) => [name, rounded(row)])));
for (const engine of engines) {
  const logs = Object.values(rows).map((row) => Math.log(row.javascript / row[engine]));
  const [mean, worst] = [logs.reduce((sum, log) => sum + log) / logs.length, Math.min(...logs)].map((log) =>
    Math.exp(log).toFixed(2),
  );
  console.log(
    `javascript / ${engine}: geometric mean ${mean}, worst ${worst}, on ${new GPU(ENGINES[engine]).device.name}`,
  );
}
