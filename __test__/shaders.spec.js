'use strict';
// llvmpipe takes GLSL that other drivers refuse, so Khronos's reference compiler checks it too.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const test = require('ava');
const { GPU } = require('..');
const corpus = require('./support/corpus');
const { glTest, isEs } = require('./support/engines');

const hasValidator = !spawnSync('glslangValidator', ['--version']).error;
const MORE = [
  [
    '',
    'function (w) { w[0] || Atomics.compareExchange(w, w[1], Atomics.load(w, 2), Atomics.sub(w, 3, 1)); }',
    { output: [9], checkBounds: true },
    new Int32Array(4),
  ],
  [
    '',
    'function (image) { this.color(image[this.thread.y][this.thread.x]); }',
    { output: [1, 1], graphical: true },
    { width: 1, height: 1, data: [1, 2, 3, 4] },
  ],
  ...Object.getOwnPropertyNames(Math)
    .filter((name) => Math[name].length > 0 && !['f16round', 'sumPrecise'].includes(name))
    .flatMap((name) =>
      ['single', 'double'].map((precision) => [
        '',
        `(a, b) => Math.${name}(a, b)`,
        { output: [1], precision, needsDoubles: precision === 'double' },
        0.5,
        0.7,
      ]),
    ),
];

(hasValidator || process.env.CI ? glTest : test.skip)(
  `glslangValidator takes every ${isEs ? 'ES' : 'desktop'} shader`,
  (t) => {
    const gpu = new GPU({ mode: 'headlessgl', fallback: false });
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'gpurs-shaders-'));
    t.teardown(() => fs.rmSync(folder, { recursive: true }));
    const kernels = [...corpus, ...MORE].filter(([, , { needsDoubles }]) => !(isEs && needsDoubles));
    const files = kernels.map(([, source, settings, ...args], index) => {
      const { code } = gpu.createKernel(source, settings).explain(...args);
      t.true(code.startsWith(isEs ? '#version 310 es' : '#version 430'));
      fs.writeFileSync(path.join(folder, `${index}.comp`), code);
      return `${index}.comp`;
    });
    const { status, stdout } = spawnSync('glslangValidator', files, { cwd: folder, encoding: 'utf8' });
    t.deepEqual(
      { status, complaints: stdout.split('\n').filter((line) => /ERROR|WARNING/.test(line)) },
      { status: 0, complaints: [] },
    );
  },
);
