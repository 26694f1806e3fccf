'use strict';
// Temporary folders, and programs run in them.
const { execFile } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const ROOT = path.join(__dirname, '../..');

/** A folder that lasts as long as the test. `files` maps paths in it to their contents. */
function temporaryFolder(t, files = {}) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'gpurs-test-'));
  t.teardown(() => fs.rmSync(folder, { recursive: true, force: true }));
  for (const [name, contents] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), contents);
  }
  return folder;
}

/** A folder in which gpurs-node and the given development dependencies can be required. */
function temporaryProject(t, files, dependencies = []) {
  const project = temporaryFolder(t, { 'package.json': '{}', ...files });
  for (const name of ['gpurs-node', ...dependencies]) {
    const link = path.join(project, 'node_modules', name);
    fs.mkdirSync(path.dirname(link), { recursive: true });
    fs.symlinkSync(name === 'gpurs-node' ? ROOT : path.join(ROOT, 'node_modules', name), link, 'junction');
  }
  return project;
}

/** The developer's own choices must not reach a program under test. */
const environment = (env) => ({
  ...process.env,
  GPURS_DEVICE: undefined,
  REDIS_URL: undefined,
  UPDATE_GOLDEN: undefined,
  FORCE_COLOR: '0',
  ...env,
});

/** Gives `{ status, stdout, stderr }`, also for a program that fails. */
function runNode(args, { cwd = ROOT, env, ulimit } = {}) {
  const [file, ...before] = ulimit
    ? ['sh', '-c', `ulimit ${ulimit}; exec "$0" "$@"`, process.execPath]
    : [process.execPath];
  return new Promise((resolve) => {
    execFile(file, [...before, ...args], { cwd, env: environment(env) }, (error, stdout, stderr) =>
      resolve({ status: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
  });
}

module.exports = { ROOT, environment, runNode, temporaryFolder, temporaryProject };
