'use strict';
// The pixels of a graphical kernel. With calls in flight, they are those of the call that was last
// made or settled. So code that has just awaited its call gets its own picture, whatever others follow.
const { Canvas, paint } = require('./canvas');
const { badArgument } = require('./errors');
const { flipPixels } = require('./images');
const { Queue } = require('./queue');
const { Texture, imageOf, readLater, slotOf } = require('./texture');

/** @typedef {{ width: number, height: number, data: Uint8ClampedArray }} Pixels */

/**
 * @param {Pixels} pixels
 * @param {boolean} [flip]
 */
const oriented = ({ data, width, height }, flip) => (flip ? flipPixels(data, width, height) : data);

class Picture {
  #kernel;
  /** @type {Texture | Pixels | null} `dev` mode has no textures. */
  #contents = null;
  /** Whether a call has been made since the last picture came. */
  isAwaited = false;

  /** @param {import('./kernel').Kernel} kernel */
  constructor(kernel) {
    this.#kernel = kernel;
  }

  /** @param {Texture | Pixels} contents It now belongs to the picture. */
  show(contents) {
    this.clear();
    this.#contents = contents;
    this.isAwaited = false;
    const { canvas } = this.#kernel;
    if (canvas instanceof Canvas) canvas.follow(this.#kernel);
    else paint(canvas, () => (contents instanceof Texture ? imageOf(contents) : contents));
  }

  clear() {
    if (this.#contents instanceof Texture) this.#contents.delete();
    this.#contents = null;
  }

  /** @returns {Pixels | null} */
  read() {
    if (this.isAwaited) this.#kernel.queue.flush();
    const contents = this.#contents;
    return contents instanceof Texture ? imageOf(contents) : contents && { ...contents, data: contents.data.slice() };
  }

  #missing() {
    return badArgument(
      `there are no pixels to get: ${this.#kernel.graphical ? 'call the kernel first' : 'set `graphical: true`'}`,
    );
  }

  /** @param {boolean} [flip] */
  pixels(flip) {
    const pixels = this.read();
    if (!pixels) throw this.#missing();
    return oriented(pixels, flip);
  }

  /** @param {boolean} [flip] */
  pixelsLater(flip) {
    const { queue } = this.#kernel;
    const followsCalls = this.isAwaited && queue.length > 0;
    if (!followsCalls && !(this.#contents instanceof Texture)) return Promise.resolve(this.pixels(flip));
    return (followsCalls ? queue : new Queue()).add(() => ({ work: this.#fetch(flip) }));
  }

  /**
   * @param {boolean} [flip]
   * @returns {import('./queue').Work<Uint8ClampedArray>}
   */
  *#fetch(flip) {
    if (!(this.#contents instanceof Texture)) throw this.#missing();
    const [slot, [width, height]] = [slotOf(this.#contents, 'the picture'), this.#contents.output];
    return oriented({ width, height, data: yield* readLater(slot, Uint8ClampedArray, 4 * width * height) }, flip);
  }
}

module.exports = { Picture };
