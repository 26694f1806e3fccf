'use strict';
// What stands in for gpu.js's WebGL context and canvas.
const { Device, encodePng } = require('./addon');
const { badArgument, describe, inThisRealm } = require('./errors');
const { READ_PIXELS } = require('./images');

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

/** The picture of one kernel. */
class Canvas {
  #kernel;

  /** @param {Pick<import('./kernel').Kernel, 'output' | 'graphical' | 'readPicture'>} kernel */
  constructor(kernel) {
    this.#kernel = kernel;
  }

  get width() {
    return this.#kernel.output?.[0] ?? 0;
  }

  get height() {
    return this.#kernel.output?.[1] ?? 1;
  }

  /**
   * The picture of the last call, as a file.
   * @param {string} [type]
   */
  toBuffer(type = 'image/png') {
    if (type !== 'image/png') {
      throw badArgument(
        `toBuffer writes only 'image/png', not ${describe(type)}; for other formats, give getPixels() to an image library`,
      );
    }
    const { width, height, data } = this[READ_PIXELS]('the canvas');
    return inThisRealm(() => encodePng(data, width, height));
  }

  /** @param {string} what */
  [READ_PIXELS](what) {
    const picture = this.#kernel.readPicture();
    if (picture) return picture;
    throw badArgument(
      `${what} has no pixels: ${this.#kernel.graphical ? 'call its kernel first' : 'set `graphical: true` on its kernel'}`,
    );
  }
}

/**
 * Shows pixels on a canvas from a library such as node-canvas, as gpu.js's CPU mode does.
 * @param {any} canvas
 * @param {() => { width: number, height: number, data: Uint8ClampedArray }} read
 */
function paint(canvas, read) {
  const context = canvas?.getContext?.('2d');
  if (typeof context?.putImageData !== 'function') return;
  const { width, height, data } = read();
  Object.assign(canvas, { width, height });
  const image = context.createImageData(width, height);
  image.data.set(data);
  context.putImageData(image, 0, 0);
}

module.exports = { Canvas, Context, defaultDevice, paint };
