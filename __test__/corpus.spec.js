'use strict';
const test = require('ava');
const corpus = require('./support/corpus');
const { isEs, onEngines } = require('./support/engines');
const { difference, evaluate, flat, interpreter } = require('./support/oracle');

for (const [title, source, { tolerance, needsDoubles, ...settings }, ...args] of corpus) {
  const check = (t, gpu, engine) => {
    const run = () => flat(gpu.createKernel(source, settings)(...args));
    if (engine === 'gl' && isEs && needsDoubles) return t.throws(run, { code: 'GPURS_DEVICE', message: /float64/ });
    t.is(difference(run(), evaluate(source, settings, args), { tolerance, signedZeros: engine !== 'gl' }), undefined);
  };
  onEngines(title, check);
  test(`${title} [interpreter]`, (t) => check(t, interpreter()));
}
