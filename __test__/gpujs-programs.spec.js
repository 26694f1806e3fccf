'use strict';
// What public gpu.js programs rely on, beyond its documented API.
const test = require('ava');
const library = require('..');
const { onEveryMode } = require('./support/engines');

onEveryMode('build, run and renderOutput give a result in three calls', (t, gpu) => {
  const twice = gpu.createKernel(
    function (v) {
      return 2 * v[this.thread.x];
    },
    { output: [2] },
  );
  t.throws(() => twice.renderOutput(), { code: 'GPURS_ARGUMENT', message: /`build` and then `run`/ });
  twice.build([1, 2]);
  twice.run([3, 4]);
  t.deepEqual([...twice.renderOutput(), twice.getVariablePrecisionString()], [6, 8, 'highp']);
});

test("gpu.js's deep paths give the main exports", (t) => {
  for (const file of ['src', 'src/index.js', 'src/utils', 'dist/gpu-browser', 'dist/gpu-browser.min.js'])
    t.is(require(`gpurs-node/${file}`), library);
});
