'use strict';
// The pixels of a graphical kernel. With calls in flight, they are those of the call that was last
// made or settled. So code that has just awaited its call gets its own picture, whatever others follow.
const { flipped } = require('../data/images');
const { readSlot } = require('../data/texture');
const { badArgument } = require('../errors');
const { readLater } = require('./native-plan');
const { Queue } = require('./queue');

/** @typedef {import('../data/images').Pixels} Pixels */

/**
 * @param {Pixels} pixels
 * @param {boolean} [flip]
 */
const oriented = (pixels, flip) => (flip ? flipped(pixels) : pixels.values);

class Picture {
  #settings;
  #queue;
  #onShow;
  /** @type {{ slot: import('../data/slot').Slot, shape: import('../data/shapes').Shape } | null} */
  #contents = null;
  /** Whether a call has been made since the last picture came. */
  isAwaited = false;

  /**
   * @param {import('./settings').Settings} settings The kernel's.
   * @param {Queue} queue
   * @param {() => void} onShow
   */
  constructor(settings, queue, onShow) {
    this.#settings = settings;
    this.#queue = queue;
    this.#onShow = onShow;
  }

  /**
   * @param {import('../data/slot').Slot} slot The picture retains it.
   * @param {import('../data/shapes').Shape} shape
   */
  show(slot, shape) {
    slot.retain();
    this.clear();
    this.#contents = { slot, shape };
    this.isAwaited = false;
    this.#onShow();
  }

  clear() {
    this.#contents?.slot.release();
    this.#contents = null;
  }

  /** @param {string} problem How the message starts. */
  #present(problem) {
    if (this.#contents) return this.#contents;
    throw badArgument(
      `${problem}: ${this.#settings.graphical ? 'call its kernel first' : 'set `graphical: true` on its kernel'}`,
    );
  }

  /**
   * @param {string} what
   * @returns {Pixels}
   */
  read(what) {
    if (this.isAwaited) this.#queue.flush();
    const { slot, shape } = this.#present(`${what} has no pixels`);
    return { values: readSlot(slot, shape), shape };
  }

  /** @param {boolean} [flip] */
  pixels(flip) {
    return oriented(this.read('the picture'), flip);
  }

  /** @param {boolean} [flip] */
  pixelsLater(flip) {
    const followsCalls = this.isAwaited && this.#queue.length > 0;
    if (!followsCalls) this.#present('the picture has no pixels');
    return (followsCalls ? this.#queue : new Queue()).add(() => ({ work: this.#fetch(flip) }));
  }

  /**
   * @param {boolean} [flip]
   * @returns {import('./queue').Work<import('../data/arrays').TypedArray>}
   */
  *#fetch(flip) {
    const { slot, shape } = this.#present('the picture has no pixels');
    return oriented({ values: yield* readLater(slot, shape), shape }, flip);
  }
}

module.exports = { Picture };
