'use strict';

const STEP = 0x9e3779b9 | 0;

/** Gives each call the seeds from which its cells' `Math.random()` are hashed. */
class RandomStream {
  #state;

  /** @param {number} seed */
  constructor(seed) {
    const [low, high] = new Int32Array(Float64Array.of(seed).buffer);
    this.#state = scramble(scramble(high) ^ low);
  }

  next() {
    this.#state = (this.#state + STEP) | 0;
    return scramble(this.#state);
  }

  /** @param {number} count Of the latest numbers, which a call drew and did not use. */
  takeBack(count) {
    this.#state = (this.#state - count * STEP) | 0;
  }
}

/** @param {number} bits */
function scramble(bits) {
  bits = Math.imul(bits ^ (bits >>> 16), 0x7feb352d);
  bits = Math.imul(bits ^ (bits >>> 15), 0x846ca68b);
  return bits ^ (bits >>> 16);
}

/** Shared by kernels without a seed, so that running one never advances the program's own `Math.random`. */
const unseeded = new RandomStream(Math.random());

module.exports = { RandomStream, unseeded };
