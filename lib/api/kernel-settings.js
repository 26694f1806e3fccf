'use strict';
// The settings of a kernel that are plain fields, each with a chainable setter.

const DEFAULTS = {
  asyncMode: false,
  canvas: null,
  checkBounds: false,
  colorDepth: 8,
  constants: null,
  constantTypes: null,
  context: null,
  debug: false,
  fallback: null,
  fastMath: false,
  flat: false,
  format: null,
  graphical: false,
  immutable: false,
  loopMaxIterations: 0,
  pipeline: false,
  precision: null,
  reduce: null,
  reduceAxis: null,
  signal: null,
  timeout: null,
};

/** Holds the plain settings, so that subclasses have their types. */
const PlainSettings = /** @type {new () => Record<keyof typeof DEFAULTS, any>} */ (
  /** @type {unknown} */ (
    class {
      constructor() {
        Object.assign(this, DEFAULTS);
      }
    }
  )
);

/** @param {string} setting */
function setterOf(setting) {
  return `set${setting[0].toUpperCase()}${setting.slice(1)}`;
}

/** @param {Record<string, unknown>} defaults Every kernel that is made afterwards has these settings. */
function addPlainSettings(defaults) {
  Object.assign(DEFAULTS, defaults);
  for (const name of Object.keys(defaults)) {
    /** @this {any} @param {unknown} setting */
    const value = function (setting) {
      this[name] = setting;
      return this;
    };
    Object.defineProperty(PlainSettings.prototype, setterOf(name), { value, writable: true, configurable: true });
  }
}

addPlainSettings(DEFAULTS);

module.exports = { PlainSettings, addPlainSettings, setterOf };
