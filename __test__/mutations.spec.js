'use strict';
// A seeded slice of what fuzz/ does at length: damaged input gives a result or an error that names its cause.
const test = require('ava');
const { GPU } = require('..');
const { STORED_SAMPLES, exerciseStored, outcomeOf } = require('../fuzz/exercise');
const { Mutator } = require('../fuzz/mutator');
const corpus = require('./support/corpus');

/** Also checks that the mutants are neither all harmless nor all refused, which would test little. */
function checkMutants(t, count, refusal, mutate) {
  const outcomes = [];
  for (let seed = 0; seed < count; seed++) {
    const [text, exercise] = mutate(new Mutator(seed));
    t.notThrows(() => outcomes.push(exercise(text)), `seed ${seed}: ${text.slice(0, 2000)}`);
  }
  for (const expected of ['ok', refusal])
    t.true(outcomes.filter((outcome) => outcome === expected).length > count / 20, `too few are ${expected}`);
}

test('mutated kernels run or are refused', (t) => {
  const gpus = [new GPU({ device: 'cpu', fallback: false }), new GPU({ mode: 'cpu', fallback: false })];
  checkMutants(t, 1000, 'GPURS_COMPILE', (mutator) => {
    const [, source, settings, ...args] = mutator.pick(corpus);
    // An edit can make a loop long, so only capped loops are run. The rest are only compiled.
    const loopMaxIterations = mutator.pick([0, 8]);
    const exercise = (text) => {
      const kernel = mutator.pick(gpus).createKernel(text, { ...settings, loopMaxIterations });
      return loopMaxIterations ? kernel(...args) : kernel.build(...args);
    };
    return [mutator.source(String(source)), (text) => outcomeOf(() => exercise(text))];
  });
});

test('mutated JSON opens or is refused', (t) => {
  checkMutants(t, 1000, 'GPURS_ARGUMENT', (mutator) => [mutator.json(mutator.pick(STORED_SAMPLES)), exerciseStored]);
});
