'use strict';
// NaN and the infinities beside constants, where a driver's algebra takes short cuts.
const { isEs, onEngines } = require('./support/engines');
const { difference, evaluate, flat } = require('./support/oracle');

const VALUES = [NaN, Infinity, -Infinity, 0, 1, -1, -2.5];

/** Each of `bodies` sees a value as `a`, and must give what JavaScript does. */
function agrees(title, bodies) {
  onEngines(title, (t, gpu, engine) => {
    for (const precision of engine === 'gl' && !isEs ? ['single', 'double'] : [undefined]) {
      for (const body of bodies) {
        const source = `function (values) { const a = values[this.thread.x]; ${body} }`;
        const settings = { output: [VALUES.length], precision };
        const actual = flat(gpu.createKernel(source, settings)(VALUES));
        const expected = evaluate(source, settings, [VALUES]);
        t.is(difference(actual, expected, { tolerance: 1e-5, signedZeros: engine !== 'gl' }), undefined, body);
      }
    }
  });
}

for (const form of ['x * y', 'x / y', 'x % y', 'Math.min(x, y)', 'Math.max(x, y)', 'Math.atan2(x, y)']) {
  const apply = `const f = (x, y) => ${form};`;
  agrees(`${form} with a constant`, [
    `${apply} return [f(a, 0), f(0, a), f(a, 1), f(1, a)];`,
    `${apply} return [f(a, Infinity), f(-Infinity, a), f(a, NaN), f(0.5, a)];`,
  ]);
}

agrees('a zero that shows when a loop is unrolled', [
  'let [p, q, r] = [0, 0, 0]; for (let i = 0; i < 2; i++) { p += i * a; q += i / (a + i); r += a / i; } return [p, q, r];',
  'let sum = 0; for (let i = 0; i < 2; i++) sum = sum * (i ? 1 : a) + 1; return sum;',
  'const weights = [0, 1, 0.5, 1, 1, 1, 1, 1, 1]; let sum = 0; for (let i = 0; i < 9; i++) sum += weights[i] * (i ? 1 : a); return sum;',
  'const weights = new Float32Array(3); weights[1] = a; return weights[0] * a;',
]);

agrees('a zero that follows from a sign', ['return a * (Math.abs(a) < 0);']);

agrees('a clamp beside a test for NaN', ['return [!a, Math.max(0.5, a), Math.min(0.5, a)];']);

agrees('a rounded infinity', ['return Math.floor(a) < 0;', 'return Math.ceil(a) > 0;']);
