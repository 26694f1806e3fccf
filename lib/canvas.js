'use strict';
// What stands in for gpu.js's canvas, and painting on a real one.
const { encodePng } = require('./addon');
const { badArgument, describe, inThisRealm } = require('./errors');
const { READ_PIXELS } = require('./images');

/** The picture of a kernel. */
class Canvas {
  #kernel;

  /** @param {Pick<import('./kernel').Kernel, 'output' | 'graphical' | 'readPicture'>} kernel */
  constructor(kernel) {
    this.#kernel = kernel;
  }

  /** @param {ConstructorParameters<typeof Canvas>[0]} kernel Kernels that share a canvas show the last picture drawn. */
  follow(kernel) {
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

module.exports = { Canvas, paint };
