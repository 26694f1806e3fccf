'use strict';
// Times the suites' workloads beside the peers, each engine in a process of its own, and checks every result.
//   npm run bench -- [--suites kernels,programs,shapes] [--engines cpu,ispc] [--only name,name] [--rounds N] [--chart FILE.svg]
// A time is the median for a call as a user sees it: arguments in, result out. bench/peers/install.sh installs the peers.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const { parseArgs } = require('node:util');
const { GPU } = require('..');
const { drawChart } = require('./chart');
const { median } = require('./data');
const { ENGINES, OURS } = require('./peers/engines');

const GPU_JS = ['gpujs-cpu', 'gpujs-wasm', 'gpujs-wasm-threads', 'gpujs-gl'];
/** Each suite's comparisons: one of our engines, the peers whose fastest it is set against, and a title if it is charted. */
const SUITES = {
  kernels: [
    ['cpu', GPU_JS, 'Beside gpu.js at its fastest'],
    ['cpu-f64', ['gpujs-cpu']],
    ['gl', ['gpujs-gl']],
    ['cpu', ['ispc', 'ispc-native'], 'Beside ISPC'],
    ['cpu-128', ['ispc-128']],
  ],
  programs: [['cpu', ['halide', 'xla', 'numpy'], 'Beside the best of Halide, XLA, NumPy']],
  shapes: ['cpu', 'cpu-f64', 'gl'].map((engine) => [engine, ['javascript']]),
};

/** Over a second, and at least three calls. */
async function timeHere(engine, workload) {
  const lib = require(engine.library);
  const gpu = new lib.GPU(engine.gpu);
  const createKernel = gpu.createKernel.bind(gpu);
  gpu.createKernel = (fn, settings) => createKernel(fn, { ...settings, ...engine.kernel });
  const [job, times] = [workload(lib, gpu), []];
  let result = await job.call();
  for (const end = performance.now() + 1000; times.length < 3 || (performance.now() < end && times.length < 200);) {
    job.perturb();
    const start = performance.now();
    result = await job.call();
    times.push(performance.now() - start);
  }
  job.check(result);
  return median(times);
}

/** Gives `undefined` if the engine fails or lacks the workload. Only a failure of ours fails the run. */
function timeInChild(engineName, suite, name) {
  const { command, library, env, wrapper = [] } = ENGINES[engineName];
  const here = [...wrapper, process.execPath, __filename, '--child', engineName, '--suites', suite, '--only'];
  const [program, ...args] = [...(command ?? here), name];
  const run = spawnSync(program, args, { encoding: 'utf8', timeout: 300_000, env: { ...process.env, ...env } });
  const ms = /^median_ms (\S+)$/m.exec(run.stdout)?.[1];
  if (ms) return Number(ms);
  console.error(
    `${name} on ${engineName}: ${run.error?.message ?? (run.stdout + run.stderr).trim().split('\n').at(-1)}`,
  );
  if (library === OURS) process.exitCode = 1;
}

const cpuName = () => new GPU({ device: 'cpu' }).device.name;

function isAvailable(name) {
  const { command, library } = ENGINES[name];
  const isThere = name === 'gl' ? GPU.isHeadlessGLSupported : fs.existsSync(library ?? command[0]);
  if (!isThere)
    console.error(`${name} is left out: ${name === 'gl' ? 'there is no EGL device' : 'it is not installed'}`);
  return isThere;
}

/** A busy neighbour can halve a shared machine's speed for seconds. So the engines take turns, and each keeps its best round. */
function timeInRounds(engines, suite, name, rounds) {
  const best = Object.fromEntries(engines.map((engine) => [engine, timeInChild(engine, suite, name)]));
  for (let round = 1; round < rounds; round++)
    for (const engine of engines.filter((engine) => best[engine]))
      best[engine] = Math.min(best[engine], timeInChild(engine, suite, name) ?? Infinity);
  return best;
}

/** Prints a suite's times and ratios, and gives its panels for the chart. */
function compare(suite, { engines: wanted, only, rounds = 1 }) {
  const names = Object.keys(require(`./suites/${suite}`)).filter((name) => only?.split(',').includes(name) ?? true);
  if (names.length === 0) return [];
  const usual = Object.keys(ENGINES).filter((engine) => SUITES[suite].flat(2).includes(engine));
  const engines = (wanted?.split(',') ?? usual).filter(isAvailable);
  const rows = names.map((name) => timeInRounds(engines, suite, name, Number(rounds)));

  const rounded = (row) =>
    Object.fromEntries(
      engines.filter((engine) => row[engine]).map((engine) => [engine, Number(row[engine].toPrecision(2))]),
    );
  console.log(`${suite}: median ms for a call, on ${cpuName()}`);
  console.table(Object.fromEntries(names.map((name, index) => [name, rounded(rows[index])])));
  const panels = [];
  for (const [ours, peers, title] of SUITES[suite]) {
    const named = rows
      .map((row, index) => [names[index], Math.min(...peers.map((peer) => row[peer] ?? Infinity)) / row[ours]])
      .filter(([, ratio]) => Number.isFinite(ratio));
    const ratios = named.map(([, ratio]) => ratio);
    if (ratios.length === 0) continue;
    const mean = Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
    const figures = `geometric mean ${mean.toFixed(2)}, worst ${Math.min(...ratios).toFixed(2)}`;
    console.log(`fastest of ${peers.join(', ')} / ${ours}: ${figures}, over ${ratios.length} workloads`);
    if (title) panels.push({ title, mean, ratios: Object.fromEntries(named) });
  }
  return panels;
}

const text = { type: 'string' };
const { values: options } = parseArgs({
  options: { suites: text, engines: text, only: text, rounds: text, chart: text, child: text },
});
if (options.child) {
  // gpu.js's threads would keep the process alive.
  timeHere(ENGINES[options.child], require(`./suites/${options.suites}`)[options.only])
    .then(
      (ms) => console.log(`median_ms ${ms}`),
      (error) => console.error(error.message.split('\n')[0]),
    )
    .finally(() => process.exit());
} else {
  const suites = options.suites?.split(',') ?? Object.keys(SUITES);
  const panels = suites.flatMap((suite) => compare(suite, options));
  if (options.chart) fs.writeFileSync(options.chart, drawChart(panels, cpuName()));
}
