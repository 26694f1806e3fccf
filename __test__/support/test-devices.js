'use strict';
// The devices that only tests use. Each is given to a `GPU` as its `context`.
const addon = require('../../lib/addon');
const { Context } = require('../../lib/api/context');
const { Device } = require('../../lib/run/device');

/** `name` is 'interpreter', 'portable' or 'arm'. */
const testContext = (name) => new Context(new Device(addon.Device[name]()));

module.exports = { testContext };
