'use strict';
// The devices that only tests use. Each is given to a `GPU` as its `context`.
const addon = require('../../lib/addon');
const { Context } = require('../../lib/api/context');
const { Device } = require('../../lib/run/device');

/**
 * `name` is 'interpreter', or a target of the CPU engine: 'host', 'avx512vbmi', 'avx512', 'avx2', 'cranelift' or 'aarch64'.
 * With a small `cacheBytes`, small pipelines get the schedules of large ones.
 */
function testContext(name, cacheBytes) {
  return new Context(
    new Device(name === 'interpreter' ? addon.Device.interpreter() : addon.Device.forTarget(name, cacheBytes)),
  );
}

module.exports = { testContext };
