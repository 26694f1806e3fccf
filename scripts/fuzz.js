'use strict';
// Compares random kernels with plain JavaScript, for longer than the tests do.
//   node scripts/fuzz.js [--engines interpreter,cpu,avx512vbmi,avx512,avx2,cranelift,cpu-f64,gl]
//                        [--from SEED] [--count N] [--kind kernels|loops|pipelines]
const { parseArgs } = require('node:util');
const { GPU } = require('..');
const { testContext } = require('../__test__/support/test-devices');
const { checkRandomKernel } = require('../__test__/support/random-kernel');
const { checkRandomLoops } = require('../__test__/support/loop-generator');
const { SMALL_CACHE, checkRandomPipeline } = require('../__test__/support/pipeline-generator');
const { interpreter } = require('../__test__/support/oracle');

const onTarget = (name) => () => new GPU({ context: testContext(name, SMALL_CACHE), fallback: false });
const ENGINES = {
  interpreter,
  cpu: onTarget('host'),
  ...Object.fromEntries(['avx512vbmi', 'avx512', 'avx2', 'cranelift'].map((name) => [name, onTarget(name)])),
  'cpu-f64': () => new GPU({ mode: 'cpu', fallback: false }),
  gl: () => new GPU({ mode: 'headlessgl', fallback: false }),
};
const text = (value) => ({ type: 'string', default: value });
const { values } = parseArgs({
  options: {
    engines: text('interpreter,cpu,cpu-f64'),
    from: text('0'),
    count: text('1000'),
    kind: text('kernels'),
  },
});
const gpus = values.engines.split(',').map((name) => ENGINES[name]());

const check = { kernels: checkRandomKernel, loops: checkRandomLoops, pipelines: checkRandomPipeline }[values.kind];
const problems = [];
for (let index = 0; index < Number(values.count); index++) {
  const problem = check(Number(values.from) + index, gpus);
  if (!problem) continue;
  problems.push(problem);
  console.log(problem.split('\n')[0]);
}
if (problems.length > 0) console.log(`\nThe shortest:\n${problems.sort((a, b) => a.length - b.length)[0]}`);
console.log(`${values.count - problems.length} passed, ${problems.length} failed`);
process.exitCode = problems.length > 0 ? 1 : 0;
