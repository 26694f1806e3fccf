'use strict';
// What stands in for gpu.js's canvas, and painting on a real one.
const { encodePng } = require('../addon');
const { ELEMENTS } = require('../data/arrays');
const { ownCanvases, toRgba } = require('../data/images');
const { badArgument, describe, inThisRealm } = require('../errors');

/**
 * @typedef {import('../run/picture').Picture} Picture
 * @typedef {{ output: number[] | null, canvas: any }} Painter A kernel.
 */

/** @type {(canvas: Canvas, kernel: Painter, picture: Picture) => void} */
let show;

/** The picture of a kernel. */
class Canvas {
  /** Kernels that share a canvas show the last picture drawn. */
  #shown;

  /**
   * @param {Painter} kernel
   * @param {Picture} picture
   */
  constructor(kernel, picture) {
    this.#shown = { kernel, picture };
    ownCanvases.set(this, Canvas.#read);
  }

  static {
    show = (canvas, kernel, picture) => {
      canvas.#shown = { kernel, picture };
    };
  }

  /**
   * @param {Canvas} canvas
   * @param {string} what
   */
  static #read(canvas, what) {
    return canvas.#shown.picture.read(what);
  }

  get width() {
    return this.#shown.kernel.output?.[0] ?? 0;
  }

  get height() {
    return this.#shown.kernel.output?.[1] ?? 1;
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
    const { values, shape } = Canvas.#read(this, 'the canvas');
    const [height, width] = shape.extents;
    return inThisRealm(() => encodePng(values, width, height, 8 * shape.element.size));
  }
}

/**
 * Shows a new picture on the kernel's canvas. That may be from a library such as node-canvas, as in gpu.js's CPU mode.
 * @param {Painter} kernel
 * @param {Picture} picture
 */
function showPicture(kernel, picture) {
  const { canvas } = kernel;
  if (canvas instanceof Canvas) return show(canvas, kernel, picture);
  const context = canvas?.getContext?.('2d');
  if (typeof context?.putImageData !== 'function') return;
  const { values, shape } = toRgba(picture.read('the canvas'), ELEMENTS.Uint8ClampedArray);
  const [height, width] = shape.extents;
  Object.assign(canvas, { width, height });
  const image = context.createImageData(width, height);
  image.data.set(values);
  context.putImageData(image, 0, 0);
}

module.exports = { Canvas, showPicture };
