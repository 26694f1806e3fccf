'use strict';
// Times the programs in examples/ beside plain JavaScript, and checks each result against it.
//   npm run bench:examples -- [--device gl] [--only name,name] [--peer PATH_OF_GPU_JS]
const { execFileSync } = require('node:child_process');
const path = require('node:path');
const { parseArgs } = require('node:util');
const { GPU } = require('..');
const { difference, flat } = require('../__test__/support/oracle');
const { solver } = require('../examples/jacobi');
const workloads = require('./example-workloads');

const { values: options } = parseArgs({
  options: { device: { type: 'string', default: 'cpu' }, peer: { type: 'string' }, only: { type: 'string' } },
});

/** The median of at least five calls, after the one whose result is checked. */
async function time(title, call, expected, allowed) {
  const problem = expected && difference(flat(await call()), expected, allowed);
  if (problem) throw new Error(`${title}: ${problem}`);
  const times = [];
  for (const end = performance.now() + 1000; times.length < 5 || performance.now() < end;) {
    const start = performance.now();
    await call();
    times.push(performance.now() - start);
  }
  return Number(times.sort((a, b) => a - b)[times.length >> 1].toPrecision(3));
}

/** In a process of its own, since the peak never falls. */
function memoryOfSum() {
  const script = `const { GPU } = require(${JSON.stringify(path.join(__dirname, '..'))});
    const sum = new GPU({ device: '${options.device}' }).createKernel(function (v) { return v[this.thread.x]; }, { output: [1 << 24], reduce: 'sum' });
    const values = new Float32Array(1 << 24).fill(0.5);
    const before = process.memoryUsage.rss();
    if (sum(values) !== 1 << 23) throw new Error('the sum is wrong');
    console.log((1024 * process.resourceUsage().maxRSS - before) / 1e6);`;
  return Number(execFileSync(process.execPath, ['-e', script]));
}

async function timePeer() {
  const { plain, u, q, size, sweeps, tolerance } = workloads.jacobi(true);
  const expected = flat(plain());
  const peer = require(path.resolve(options.peer));
  const gpu = new peer.GPU({ mode: 'webasm' });
  const solve = solver(gpu, size, sweeps);
  const ms = await time('gpu.js', () => solve(peer.input(u, [size, size]), peer.input(q, [size, size])), expected, {
    tolerance,
  });
  const { executorKind } = solve;
  await gpu.destroy();
  return { ms, executorKind };
}

async function main() {
  // A child process inherits the peak, so this comes before the workloads raise it.
  const extraMb = memoryOfSum();
  const gpu = new GPU({ device: options.device, fallback: false });
  const rows = {};
  for (const name of options.only?.split(',') ?? Object.keys(workloads)) {
    const { plain, on, flattenedOn, ...allowed } = workloads[name](true);
    const expected = flat(plain());
    const [javascript, kernels] = [await time(name, plain), await time(name, on(gpu), expected, allowed)];
    rows[name] = { javascript, kernels, ratio: Number((javascript / kernels).toFixed(2)) };
    if (!flattenedOn) continue;
    const byHand = await time(`${name}, flattened`, flattenedOn(gpu), expected, allowed);
    console.log(`${name}: ${(kernels / byHand).toFixed(2)} times the ${byHand} ms of its flattened version (aim 1.15)`);
  }
  console.log(`Median ms for a call, on ${gpu.device.name}`);
  console.table(rows);
  const ratios = Object.values(rows).map(({ ratio }) => ratio);
  const mean = ratios.reduce((product, ratio) => product * ratio) ** (1 / ratios.length);
  console.log(`javascript / kernels: geometric mean ${mean.toFixed(2)} (aim 4), worst ${Math.min(...ratios)} (aim 1)`);
  console.log(`summing 16M cells, compiling included: ${extraMb.toFixed(1)} MB beyond the input (aim under 10)`);
  if (!options.peer || !rows.jacobi) return;
  const { ms, executorKind } = await timePeer();
  console.log(
    `jacobi, gpu.js webasm (${executorKind}): ${ms} ms, ${(ms / rows.jacobi.kernels).toFixed(2)} times ours (aim 4)`,
  );
}

main();
