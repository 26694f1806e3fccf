'use strict';
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const test = require('ava');
const { hasGl } = require('./engines');

/** Builds a fixture that wraps the system's libEGL, for this file's tests. Gives the library, and a folder of their own. */
function wrappedEgl(fixture) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'gpurs-egl-'));
  const library = path.join(folder, 'wrapped.so');
  // Linking to the real library supplies the functions that the fixture leaves alone.
  const flags = ['-shared', '-fPIC', '-Wl,--no-as-needed', '-l:libEGL.so.1'];
  test.before(
    () => hasGl && execFileSync('cc', [path.join(__dirname, '../fixtures', fixture), '-o', library, ...flags]),
  );
  test.after.always(() => fs.rmSync(folder, { recursive: true }));
  return { folder, library };
}

module.exports = { wrappedEgl };
