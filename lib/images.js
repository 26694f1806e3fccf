'use strict';
// Images as libraries hold them, top row first, turned into RGBA bytes.
const { allocate, checkAttached, isArray, typedArrayClass } = require('./arrays');
const { badArgument, describe } = require('./errors');

/**
 * @typedef {{ width: number, height: number, data: Uint8Array | Uint8ClampedArray }} Rgba
 * @typedef {any} Image `{ width, height, data }`, sharp's `{ data, info }`, or a canvas.
 */

/** The method by which a kernel's own canvas gives its pixels. */
const READ_PIXELS = Symbol('readPixels');

/** By the number of channels. */
const LAYOUTS = ['', 'grey', 'grey with alpha', 'RGB', 'RGBA'];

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
    ('data' in value || 'getContext' in value || READ_PIXELS in value || 'naturalWidth' in value)
  );
}

/**
 * The bytes of an image, with all that it says about them.
 * @param {Image} image
 * @param {string} what
 * @returns {{ width: number, height: number, data: any, channels?: number, [detail: string]: unknown }}
 */
function unwrap(image, what) {
  if (READ_PIXELS in image) return image[READ_PIXELS](what);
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
 * @param {Rgba['data']} bytes
 * @param {number} channels 1 to 3.
 * @param {string} what
 */
function addChannels(bytes, channels, what) {
  const rgba = allocate(Uint8Array, (bytes.length / channels) * 4, what);
  const step = channels === 3 ? 1 : 0;
  for (let from = 0, to = 0; from < bytes.length; from += channels, to += 4) {
    rgba[to] = bytes[from];
    rgba[to + 1] = bytes[from + step];
    rgba[to + 2] = bytes[from + 2 * step];
    rgba[to + 3] = channels === 2 ? bytes[from + 1] : 255;
  }
  return rgba;
}

/**
 * Bytes that are RGBA already are not copied.
 * @param {Image} image
 * @param {string} what
 * @returns {Rgba}
 */
function toRgba(image, what) {
  const { width, height, data, channels = 4, depth, format, hasAlpha } = unwrap(image, what);
  const Type = typedArrayClass(data);
  if (!isArray(data) || (Type && Type !== Uint8Array && Type !== Uint8ClampedArray))
    throw badArgument(`the data of ${what} is ${describe(data)}, not bytes`);
  // These are sharp's. pngjs has a `depth` too, but it is a number, and that of the file.
  if (typeof depth === 'string' && depth !== 'uchar')
    throw badArgument(`${what} has the depth '${depth}', not 8 bits a channel; call sharp's raw() with no depth`);
  if (channels === 5 || (channels === 4 && hasAlpha === false && format === 'raw'))
    throw badArgument(
      `${what} has ${channels} channels that are not RGBA; for CMYK, call sharp's toColourspace('srgb')`,
    );
  if (![1, 2, 3, 4].includes(channels))
    throw badArgument(`the channel count of ${what} is ${describe(channels)}, not 1, 2, 3 or 4`);
  if (![width, height].every((extent) => Number.isInteger(extent) && extent >= 0))
    throw badArgument(`the size of ${what} is ${describe(width)} x ${describe(height)}, not two whole numbers`);

  const bytes = Type ? /** @type {Uint8Array} */ (data) : Uint8ClampedArray.from(data);
  checkAttached(bytes, what);
  if (bytes.length !== channels * width * height) {
    const fitting = bytes.length / (width * height);
    throw badArgument(
      `${what} has ${bytes.length} bytes, but ${width} x ${height} pixels of ${LAYOUTS[channels]} take ${channels * width * height}` +
        (LAYOUTS[fitting] ? `. If it is ${LAYOUTS[fitting]}, give it \`channels: ${fitting}\`` : ''),
    );
  }
  return { width, height, data: channels === 4 ? bytes : addChannels(bytes, channels, what) };
}

/**
 * @param {Image} image
 * @param {string} what
 * @returns {import('./arrays').Flat}
 */
function flattenImage(image, what) {
  const { width, height, data } = toRgba(image, what);
  return { values: data, extents: [height, width, 4] };
}

/**
 * @param {Image[]} images
 * @param {string} what
 * @returns {import('./arrays').Flat}
 */
function flattenImages(images, what) {
  const first = toRgba(images[0], `${what}[0]`);
  const values = allocate(Uint8Array, images.length * first.data.length, what);
  for (const [index, image] of images.entries()) {
    const where = `${what}[${index}]`;
    if (!isImage(image)) throw badArgument(`${where} is ${describe(image)}, not an image like the first`);
    const { width, height, data } = index === 0 ? first : toRgba(image, where);
    if (width !== first.width || height !== first.height) {
      throw badArgument(
        `${where} is ${width} x ${height}, but the first is ${first.width} x ${first.height}; images in an array must have the same size`,
      );
    }
    values.set(data, index * data.length);
  }
  return { values, extents: [images.length, first.height, first.width, 4] };
}

/**
 * @template {Uint8Array | Uint8ClampedArray} T
 * @param {T} pixels
 * @param {number} width
 * @param {number} height
 */
function flipPixels(pixels, width, height) {
  const [flipped, stride] = [new Uint8ClampedArray(pixels.length), 4 * width];
  for (let row = 0; row < height; row++)
    flipped.set(pixels.subarray(row * stride, (row + 1) * stride), (height - 1 - row) * stride);
  return flipped;
}

/**
 * The numbers that a kernel sees: bottom row first, from 0 to 1.
 * @param {Image} image
 * @param {string} what
 */
function channelsOf(image, what) {
  const { width, height, data } = toRgba(image, what);
  return Float32Array.from(flipPixels(data, width, height), (byte) => byte / 255);
}

module.exports = { READ_PIXELS, channelsOf, flattenImage, flattenImages, flipPixels, isImage, toRgba };
