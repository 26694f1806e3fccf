'use strict';
// Compares a random kernel with plain JavaScript.
const { difference, evaluate, flat, randomSource } = require('./oracle');
const { OrdinaryGenerator } = require('./ordinary-generator');

/** The position of the argument that `Atomics` changes. */
const BINS = 9;

/** The numbers of the result, and then what `Atomics` left. */
function outcome(run, args) {
  const bins = args[BINS].slice();
  return [...run(args.with(BINS, bins)), ...bins];
}

/**
 * The second call has other sizes, which get a more general program. The third has the sizes of
 * the first and some arguments of the second, so it shows a program that is reused where it must not be.
 */
function callsOf(generator) {
  const [first, second] = [generator.call(), generator.call()];
  const args = first.args.map((arg, position) => generator.pick([arg, second.args[position]]));
  return [first, second, { output: first.output, args }];
}

/** Runs the kernel of `seed` on each of `gpus`. Describes the first result that is not plain JavaScript's. */
function checkRandomKernel(seed, gpus) {
  const generator = new OrdinaryGenerator(randomSource(seed));
  const source = generator.kernel();
  const settings = { ...generator.settings, constants: { whole: generator.below(100), part: 1.25 } };
  const calls = callsOf(generator);
  const expected = calls.map(({ output, args }) =>
    outcome((args) => evaluate(source, { ...settings, output }, args), args),
  );
  for (const gpu of gpus) {
    const kernel = gpu.createKernel(source, settings);
    for (const [index, { output, args }] of calls.entries()) {
      let problem;
      try {
        const actual = outcome((args) => flat(kernel.setOutput(output)(...args)), args);
        problem = difference(actual, expected[index], { signedZeros: gpu.device.kind === 'cpu' });
      } catch (error) {
        if (!/OpenGL ES lacks|llvmpipe allows/.test(error.message)) problem = error.message;
      }
      if (problem)
        return `seed ${seed}, call ${index}, output [${output}], ${JSON.stringify(generator.settings)}, mode ${gpu.mode} on ${gpu.device.name}: ${problem}\n${source}`;
    }
    kernel.destroy();
  }
}

module.exports = { checkRandomKernel };
