'use strict';
// What stands in for gpu.js's WebGL context.
const { Device } = require('../run/device');

/** @type {WeakMap<Context, Device>} */
const devices = new WeakMap();

/** An open device. Pass one as the `context` of another `GPU` to use the same device. */
class Context {
  /** @param {Device} device */
  constructor(device) {
    devices.set(this, device);
    this.device = device.info;
  }

  /** Errors are thrown, and so never left here. */
  getError() {
    return 0;
  }
}

/** @param {Context} context */
function deviceOf(context) {
  return /** @type {Device} */ (devices.get(context));
}

/** @param {unknown} setting The `device` setting. */
function openContext(setting) {
  return new Context(Device.open(setting));
}

/**
 * Whether this is another library's WebGL context, such as headless-gl's.
 * @param {any} context
 */
function isWebGL(context) {
  return typeof context?.getExtension === 'function';
}

module.exports = { Context, deviceOf, isWebGL, openContext };
