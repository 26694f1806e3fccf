'use strict';
// Images as libraries hold them: top row first, with 1 to 4 channels of 8 or 16 bits, or of float32.
const { badArgument, describe } = require('../errors');
const { ELEMENTS, allocate, checkAttached, elementOf, isArray, product } = require('./arrays');
const { PIXELS, VECTORS } = require('./shapes');

/**
 * @typedef {import('./arrays').Element} Element
 * @typedef {import('./arrays').TypedArray} TypedArray
 * @typedef {any} Image `{ width, height, data }`, sharp's `{ data, info }`, or a canvas.
 * @typedef {{ values: TypedArray, shape: import('./shapes').Shape }} Pixels The extents end with height, width and channels.
 */

/** @type {WeakMap<object, (canvas: any, what: string) => Pixels>} How each kernel's own canvas gives its pixels. */
const ownCanvases = new WeakMap();

/** By the number of channels. */
const LAYOUTS = ['', 'grey', 'grey with alpha', 'RGB', 'RGBA'];

/** The stored number that a kernel sees as 1. */
const FULL_SCALE = new Map([
  [ELEMENTS.Uint8Array, 255],
  [ELEMENTS.Uint8ClampedArray, 255],
  [ELEMENTS.Uint16Array, 65535],
  [ELEMENTS.Float32Array, 1],
]);

/** sharp gives a `Buffer` whatever the depth, and names the depth beside it. */
const SHARP_DEPTHS = new Map([
  ['uchar', ELEMENTS.Uint8Array],
  ['ushort', ELEMENTS.Uint16Array],
  ['float', ELEMENTS.Float32Array],
]);

/** @param {Element} element */
const fullScaleOf = (element) => FULL_SCALE.get(element) ?? 1;

/**
 * @param {any} value
 * @returns {boolean}
 */
function isImage(value) {
  if (typeof value !== 'object' || value === null) return false;
  if ('data' in value && value.info?.width !== undefined) return true;
  // What `loadImage` gives has `naturalWidth`. It counts, so that it gets a message of its own.
  return (
    'width' in value &&
    'height' in value &&
    ('data' in value || 'getContext' in value || ownCanvases.has(value) || 'naturalWidth' in value)
  );
}

/**
 * The data of an image, with all that it says about them.
 * @param {Image} image
 * @param {string} what
 * @returns {{ width: number, height: number, data: any, channels?: number, [detail: string]: unknown }}
 */
function unwrap(image, what) {
  // Before `data`, which on a canvas of @napi-rs/canvas gives premultiplied pixels.
  if (typeof image.getContext === 'function') {
    const context = image.getContext('2d');
    if (!context) throw badArgument(`${what} is a canvas with no 2D context to read it through`);
    return context.getImageData(0, 0, image.width, image.height);
  }
  if (!('data' in image))
    throw badArgument(`${what} does not give out its pixels; draw it on a canvas, and pass the canvas`);
  if ('width' in image) return image;
  if (image.info.format !== undefined && image.info.format !== 'raw')
    throw badArgument(`${what} is a ${image.info.format} file, not pixels; call sharp's raw() before toBuffer()`);
  return { ...image.info, data: image.data };
}

/**
 * @param {any} data
 * @param {unknown} depth sharp's is a name. pngjs has one too, but it is a number, and that of the file.
 * @param {string} what
 * @returns {{ values: TypedArray, element: Element }}
 */
function samplesOf(data, depth, what) {
  const own = elementOf(data);
  if (!isArray(data) || (own && !FULL_SCALE.has(own)))
    throw badArgument(`the data of ${what} is ${describe(data)}, not bytes, a Uint16Array or a Float32Array`);
  if (!own) return { values: Uint8ClampedArray.from(data), element: ELEMENTS.Uint8ClampedArray };
  const values = /** @type {TypedArray} */ (data);
  checkAttached(values, what);
  const element = typeof depth === 'string' && own.size === 1 ? SHARP_DEPTHS.get(depth) : own;
  if (!element)
    throw badArgument(`${what} has the depth '${depth}'; ask sharp's raw() for 'uchar', 'ushort' or 'float'`);
  if (element.size === own.size) return { values, element: own };
  // A typed array cannot start in the middle of an element.
  const bytes = values.byteOffset % element.size === 0 ? values : new Uint8Array(values);
  return { values: new element.Type(bytes.buffer, bytes.byteOffset, Math.floor(bytes.length / element.size)), element };
}

/**
 * The image's own memory, where it has any.
 * @param {Image} image
 * @param {string} what
 * @returns {Pixels}
 */
function pixelsOf(image, what) {
  const readOwn = ownCanvases.get(image);
  if (readOwn) return readOwn(image, what);
  const { width, height, data, channels = 4, depth, format, hasAlpha } = unwrap(image, what);
  const { values, element } = samplesOf(data, depth, what);
  if (channels === 5 || (channels === 4 && hasAlpha === false && format === 'raw'))
    throw badArgument(
      `${what} has ${channels} channels that are not RGBA; for CMYK, call sharp's toColourspace('srgb')`,
    );
  if (![1, 2, 3, 4].includes(channels))
    throw badArgument(`the channel count of ${what} is ${describe(channels)}, not 1, 2, 3 or 4`);
  if (![width, height].every((extent) => Number.isInteger(extent) && extent >= 0))
    throw badArgument(`the size of ${what} is ${describe(width)} x ${describe(height)}, not two whole numbers`);
  if (values.length !== channels * width * height) {
    const [fitting, unit] = [values.length / (width * height), element.size === 1 ? 'bytes' : 'numbers'];
    throw badArgument(
      `${what} has ${values.length} ${unit}, but ${width} x ${height} pixels of ${LAYOUTS[channels]} take ${channels * width * height}` +
        (LAYOUTS[fitting] ? `. If it is ${LAYOUTS[fitting]}, give it \`channels: ${fitting}\`` : ''),
    );
  }
  return { values, shape: { element, cells: PIXELS, extents: [height, width, channels] } };
}

/**
 * The same picture with four channels of `element`. It is not copied if it has them already.
 * @param {Pixels} pixels
 * @param {Element} element
 * @returns {Pixels}
 */
function toRgba(pixels, element) {
  const { values, shape } = pixels;
  const channels = shape.extents[shape.extents.length - 1];
  if (channels === 4 && shape.element.code === element.code) return pixels;
  const extents = shape.extents.with(-1, 4);
  const rgba = allocate(element, product(extents), 'an image');
  const [oldScale, newScale] = [fullScaleOf(shape.element), fullScaleOf(element)];
  const [colourStep, hasAlpha] = [channels >= 3 ? 1 : 0, channels % 2 === 0];
  for (let from = 0, to = 0; to < rgba.length; from += channels, to += 4) {
    for (let colour = 0; colour < 3; colour++)
      rgba[to + colour] = (values[from + colour * colourStep] * newScale) / oldScale;
    rgba[to + 3] = hasAlpha ? (values[from + channels - 1] * newScale) / oldScale : newScale;
  }
  return { values: rgba, shape: { element, cells: PIXELS, extents } };
}

/**
 * Copies images of one size to one array. If their layouts differ, each becomes RGBA of the greatest depth.
 * @param {Image[]} images
 * @param {string} what
 * @param {(data: TypedArray) => void} beforeCopy
 * @returns {Pixels}
 */
function stackImages(images, what, beforeCopy) {
  let layers = Array.from(images, (image, index) => {
    const where = `${what}[${index}]`;
    if (!isImage(image)) throw badArgument(`${where} is ${describe(image)}, not an image like the first`);
    return pixelsOf(image, where);
  });
  const [height, width, channels] = layers[0].shape.extents;
  for (const [index, { values, shape }] of layers.entries()) {
    beforeCopy(values);
    if (shape.extents[0] === height && shape.extents[1] === width) continue;
    throw badArgument(
      `${what}[${index}] is ${shape.extents[1]} x ${shape.extents[0]}, but the first is ${width} x ${height}; images in an array must have the same size`,
    );
  }
  const element = layers.map(({ shape }) => shape.element).reduce((a, b) => (b.size > a.size ? b : a));
  if (layers.some(({ shape }) => shape.element.size !== element.size || shape.extents[2] !== channels))
    layers = layers.map((layer) => toRgba(layer, element));
  const extents = [layers.length, ...layers[0].shape.extents];
  const values = allocate(element, product(extents), what);
  layers.forEach((layer, index) => values.set(layer.values, index * layer.values.length));
  return { values, shape: { element, cells: PIXELS, extents } };
}

/**
 * A copy with the rows of each image in the other order.
 * @param {Pixels} pixels
 */
function flipped({ values, shape }) {
  const [height, width, channels] = shape.extents.slice(-3);
  const [result, rowLength] = [allocate(shape.element, values.length, 'an image'), width * channels];
  for (let row = 0; row * rowLength < values.length; row++) {
    const mirrored = row - (row % height) + (height - 1 - (row % height));
    result.set(values.subarray(row * rowLength, (row + 1) * rowLength), mirrored * rowLength);
  }
  return result;
}

/**
 * RGBA from 0 to 1, bottom row first.
 * @param {Pixels} pixels
 * @param {Element} float
 */
function asKernelSees(pixels, float) {
  const rgba = toRgba(pixels, float);
  return { values: flipped(rgba), shape: { ...rgba.shape, cells: VECTORS } };
}

module.exports = { asKernelSees, flipped, isImage, ownCanvases, pixelsOf, stackImages, toRgba };
