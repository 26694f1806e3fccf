'use strict';
const addon = require('../addon');
const { badArgument, describe, inThisRealm } = require('../errors');

/** @type {Map<unknown, Device>} By setting. The addon's part of a new one would stay until the event loop turns. */
const opened = new Map();

/** An open device. */
class Device {
  /** @param {import('../native').Device} native */
  constructor(native) {
    const { kind, name, id, reason = null, hasDoubles } = native.info();
    this.native = native;
    this.hasDoubles = hasDoubles;
    this.info = Object.freeze({ kind, name, ...(id && { id }), reason });
  }

  /** @param {unknown} setting The `device` setting. */
  static open(setting) {
    const isIndex = typeof setting === 'number' && setting >>> 0 === setting;
    if (setting !== undefined && !isIndex && (typeof setting !== 'string' || setting === '')) {
      throw badArgument(
        `the setting \`device\` is ${describe(setting)}; use 'cpu', 'gl', 'hardware', an index, an id or a part of a name`,
      );
    }
    const open = () => addon.Device.open(/** @type {string | number | undefined} */ (setting));
    const device = opened.get(setting) ?? new Device(inThisRealm(open));
    opened.set(setting, device);
    return device;
  }
}

module.exports = { Device };
