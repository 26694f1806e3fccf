'use strict';
const test = require('ava');
const { GPU } = require('../..');
const { Device } = require('../../lib/run/device');

const hasGl = GPU.isHeadlessGLSupported;
// `fallback: false` keeps a GL test from passing on the CPU.
const ENGINES = {
  cpu: { device: 'cpu', fallback: false },
  'cpu-f64': { mode: 'cpu', fallback: false },
  gl: { mode: 'headlessgl', fallback: false },
  dev: { mode: 'dev' },
};

/** A test that needs GL. Without it the test is skipped, except in CI, where it fails. */
function glTest(title, body) {
  if (hasGl) test(title, body);
  else if (process.env.CI) test(title, (t) => t.fail('CI must run the GL tests, but there is no EGL device'));
  else test.skip(`${title} (no GL)`, body);
}

/** Declares a test for each engine. `body` gets the test, a `GPU` and the engine's name. */
function onEngines(title, body, engines = ['cpu', 'cpu-f64', 'gl']) {
  for (const engine of engines) {
    (engine === 'gl' ? glTest : test)(`${title} [${engine}]`, async (t) => {
      const gpu = new GPU(ENGINES[engine]);
      t.teardown(() => gpu.destroy());
      t.is(gpu.device.kind === 'cpu', engine !== 'gl');
      await body(t, gpu, engine);
    });
  }
}

/** The engines whose pipelines give textures. */
const onTextureEngines = (title, body) => onEngines(title, body, ['cpu', 'gl']);

const onEveryMode = (title, body) => onEngines(title, body, Object.keys(ENGINES));

module.exports = {
  ENGINES,
  glTest,
  hasGl,
  isEs: hasGl && !Device.open('gl').hasDoubles,
  onEngines,
  onEveryMode,
  onTextureEngines,
};
