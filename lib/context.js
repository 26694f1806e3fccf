'use strict';
// What stands in for gpu.js's WebGL context.
const { Device } = require('./addon');
const { badArgument, describe, inThisRealm } = require('./errors');

/** @type {Map<unknown, import('./native').Device>} By setting. A new one would stay until the event loop turns. */
const opened = new Map();

/** An open device. Pass one as the `context` of another `GPU` to use the same device. */
class Context {
  /** @param {import('./native').Device} native */
  constructor(native) {
    const { kind, name, reason = null } = native.info();
    this.native = native;
    this.device = Object.freeze({ kind, name, reason });
  }

  /** @param {unknown} setting The `device` setting. */
  static open(setting) {
    const isIndex = typeof setting === 'number' && setting >>> 0 === setting;
    if (setting !== undefined && !isIndex && (typeof setting !== 'string' || setting === '')) {
      throw badArgument(
        `the setting \`device\` is ${describe(setting)}; use 'cpu', 'gl', 'hardware', an index or a part of a name`,
      );
    }
    const native =
      opened.get(setting) ?? inThisRealm(() => Device.open(/** @type {string | number | undefined} */ (setting)));
    opened.set(setting, native);
    return new Context(native);
  }

  /**
   * Whether this is another library's WebGL context, such as headless-gl's.
   * @param {any} context
   */
  static isWebGL(context) {
    return typeof context?.getExtension === 'function';
  }

  /** Errors are thrown, and so never left here. */
  getError() {
    return 0;
  }
}

/** The device that `GPURS_DEVICE` names, if any. */
function defaultDevice() {
  const setting = process.env.GPURS_DEVICE?.trim() || undefined;
  return /^\d+$/.test(setting ?? '') ? Number(setting) : setting;
}

module.exports = { Context, defaultDevice };
