'use strict';
// What GL drivers are slow at or get wrong. `scripts/with-driver.sh` runs this on several.
const { GPU } = require('..');
const { checkAnswers } = require('../bin/verify/answers');
const { glTest, onEngines } = require('./support/engines');
const { difference, evaluate, flat } = require('./support/oracle');

const repeated = (length, text) => Array.from({ length }, (_, index) => text(index)).join(' ');
const values = Float32Array.from({ length: 64 }, (_, index) => index + 0.5);

onEngines('the known answers are right', (t, gpu) => t.deepEqual(checkAnswers(gpu).wrong, []), ['gl']);

onEngines(
  'a long local array and a long table are in buffers',
  (t, gpu) => {
    const source = `function (v) {
      const [own, table] = [new Float32Array(4096), [${repeated(1000, (index) => `${index % 77},`)}]];
      for (let i = 0; i < 4096; i++) own[(i * 7 + this.thread.x) % 4096] = v[i & 63];
      return own[this.thread.x * 3] + table[this.thread.x * 9 + this.thread.y];
    }`;
    const kernel = gpu.createKernel(source, { output: [70, 2] });
    t.deepEqual(flat(kernel(values)), evaluate(source, { output: [70, 2] }, [values]));
    t.notRegex(kernel.explain().code, /\[4096\]|const uint/);
  },
  ['gl'],
);

glTest('many loops and deep ones give their result, on one engine or the other', (t) => {
  const chained = `let x = 1000 * v[this.thread.x]; ${repeated(50, (index) => `x = (4 * x + 1) % v[${index + 3}];`)} return x;`;
  const nested = `let s = 0; ${repeated(18, (level) => `for (let i${level} = 0; i${level} < v[${Number(level < 3)}]; i${level}++)`)} s++; return s;`;
  for (const source of [chained, nested].map((body) => `function (v) { ${body} }`)) {
    const kernel = new GPU({ device: 'gl' }).createKernel(source, { output: [64] });
    t.deepEqual(flat(kernel(values)), evaluate(source, { output: [64] }, [values]));
    t.regex(kernel.fallbackReason ?? 'loops', /loops|nest/);
  }
});

onEngines(
  'a product modulo a prime needs no doubles',
  (t, gpu) => {
    const source =
      'function () { let s = this.thread.x + 1; for (let i = 0; i < 40; i++) s = (s * 48271) % 2147483647; return s; }';
    const settings = { output: [50], format: 'Int32Array' };
    const kernel = gpu.createKernel(source, settings);
    t.deepEqual(flat(kernel()), evaluate(source, settings, []));
    t.notRegex(kernel.explain().code, /double/);
  },
  ['gl'],
);

onEngines(
  "fastMath takes the driver's own functions on GL, and is stored",
  (t, gpu, engine) => {
    const source = 'function (v) { const x = v[this.thread.x] / 20; return Math.sin(x) + Math.exp(-x) * Math.log(x); }';
    const kernel = gpu.createKernel(source, { output: [64] });
    const ownFunctions = () => kernel.explain(values).code.match(/= (sin|exp|log)\(/g)?.length ?? 0;
    t.is(ownFunctions(), 0);
    kernel.setFastMath(true);
    t.is(ownFunctions(), engine === 'gl' ? 3 : 0);
    t.is(
      difference(flat(kernel(values)), evaluate(source, { output: [64] }, [values]), { tolerance: 1e-3 }),
      undefined,
    );
    t.true(gpu.createKernel(kernel.toJSON()).fastMath);
  },
  ['cpu', 'gl'],
);
