'use strict';
// The devices that only tests use. Each is given to a `GPU` as its `context`.
const addon = require('../../lib/addon');
const { Context } = require('../../lib/api/context');
const { Device } = require('../../lib/run/device');

/** `name` is 'interpreter', or a target of the CPU engine: 'avx512', 'avx2', 'cranelift' or 'aarch64'. */
function testContext(name) {
  return new Context(new Device(name === 'interpreter' ? addon.Device.interpreter() : addon.Device.forTarget(name)));
}

module.exports = { testContext };
