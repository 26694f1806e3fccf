'use strict';
// Runs examples/golden-images in a project of its own.
const fs = require('node:fs');
const path = require('node:path');
const test = require('ava');
const { PNG } = require('pngjs');
const { GPU } = require('..');
const { glTest } = require('./support/engines');
const { ROOT, runNode, temporaryProject } = require('./support/projects');

const RUNNERS = {
  Jest: [require.resolve('jest/bin/jest'), '--verbose', '--no-cache', 'jest.test.js'],
  ava: [path.join(ROOT, 'node_modules/ava/entrypoints/cli.mjs'), 'ava.spec.js'],
};

function copyOfExample(t) {
  const project = temporaryProject(t, {}, ['ava', 'pngjs']);
  fs.cpSync(path.join(ROOT, 'examples/golden-images'), project, { recursive: true });
  return project;
}

for (const [runner, args] of Object.entries(RUNNERS)) {
  async function run(cwd, env) {
    const { status, stdout, stderr } = await runNode(args, { cwd, env });
    return { status, output: stdout + stderr };
  }

  for (const device of ['cpu', 'gl']) {
    (device === 'gl' ? glTest : test)(`the ${runner} example passes [${device}]`, async (t) => {
      const { status, output } = await run(copyOfExample(t), { GPURS_DEVICE: device });
      t.is(status, 0, output);
      t.true(output.includes(`golden picture on ${new GPU({ device }).device.name}`), output);
    });
  }

  test(`the ${runner} example fails for one wrong pixel, until the picture is updated`, async (t) => {
    const project = copyOfExample(t);
    const golden = PNG.sync.read(fs.readFileSync(path.join(project, 'sunset.png')));
    golden.data[0] ^= 8;
    fs.writeFileSync(path.join(project, 'sunset.png'), PNG.sync.write(golden));
    const { status, output } = await run(project);
    t.is(status, 1);
    t.regex(output, /1 of 9216 pixels differ/);
    t.is((await run(project, { UPDATE_GOLDEN: '1' })).status, 0);
    const [updated, actual] = ['sunset.png', 'sunset.actual.png'].map((name) =>
      fs.readFileSync(path.join(project, name)),
    );
    t.deepEqual(updated, actual);
  });
}
