'use strict';
const test = require('ava');
const { GPU } = require('..');
const { testContext } = require('./support/test-devices');
const corpus = require('./support/corpus');
const { isEs, onEngines } = require('./support/engines');
const { difference, evaluate, flat, interpreter } = require('./support/oracle');

const [arm, avx2, avx512] = ['aarch64', 'avx2', 'avx512vbmi'].map((name) => testContext(name));

for (const [title, source, { tolerance, needsDoubles, ...settings }, ...args] of corpus) {
  const check = (t, gpu, engine) => {
    const run = () => flat(gpu.createKernel(source, settings)(...args));
    if (engine === 'gl' && isEs && needsDoubles) return t.throws(run, { code: 'GPURS_DEVICE', message: /float64/ });
    t.is(difference(run(), evaluate(source, settings, args), { tolerance, signedZeros: engine !== 'gl' }), undefined);
  };
  onEngines(title, check);
  test(`${title} [compiles for aarch64]`, (t) => {
    for (const mode of ['cpu', 'webasm'])
      t.regex(new GPU({ mode, context: arm }).createKernel(source, settings).explain(...args).code, /str q\d+/);
  });
  test(`${title} [compiles for AVX-512, and decodes]`, (t) => {
    for (const mode of ['cpu', 'webasm']) {
      const { code } = new GPU({ mode, context: avx512 }).createKernel(source, settings).explain(...args);
      t.true(code.includes('zmm') && !code.includes('(bad)'));
    }
  });
  test(`${title} [interpreter]`, (t) => check(t, interpreter()));
}

const listingOf = ([, source, settings, ...args]) =>
  new GPU({ context: avx2 }).createKernel(source, settings).explain(...args).code;

test('an AVX2 jump and its comparison end inside their 32-byte line', (t) => {
  const jump = /^(\w+) {2}(?:(?:cmp|test) .*\n\w+ {2})?j\w+ .*\n(?=(\w+) {2})/gm;
  const spans = corpus.flatMap((entry) => [...listingOf(entry).matchAll(jump)]);
  const lineOf = (address) => parseInt(address, 16) >> 5;
  t.true(spans.length > 100);
  t.deepEqual(
    spans.filter(([, start, end]) => lineOf(start) !== lineOf(end)).map(([text]) => text),
    [],
  );
});
