'use strict';
// The arrays that `Atomics` may change. A kernel works on a copy, which then goes back to the caller's.
const { types } = require('node:util');
const { badArgument } = require('./errors');

/** @type {WeakMap<ArrayBufferLike, number>} How often each buffer has been written back. */
const versions = new WeakMap();
/** @type {WeakMap<ArrayBufferLike, import('./queue').Pending>} The last call in flight that has each buffer. */
const lastCalls = new WeakMap();

class SharedArray {
  /** @param {Int32Array | Uint32Array} array */
  constructor(array) {
    this.array = array;
    this.isAmongThreads = types.isSharedArrayBuffer(array.buffer);
    /** What the kernel starts from. */
    this.before = array;
    this.version = 0;
    this.read();
  }

  read() {
    this.version = versions.get(this.array.buffer) ?? 0;
    this.before = this.isAmongThreads ? this.array.slice() : this.array;
  }

  /** Whether an earlier call has changed it since it was read. */
  get isStale() {
    return this.version !== (versions.get(this.array.buffer) ?? 0);
  }

  /** The latest call that may yet change it. */
  get lastCall() {
    return lastCalls.get(this.array.buffer);
  }

  /** @param {import('./queue').Pending} call */
  lendTo(call) {
    const { buffer } = this.array;
    lastCalls.set(buffer, call);
    call.onSettled.push(() => lastCalls.get(buffer) === call && lastCalls.delete(buffer));
  }

  /** @param {Int32Array} words The array may have shrunk, or been detached, since the call. */
  write(words) {
    const { array, before } = this;
    const length = Math.min(array.length, words.length);
    versions.set(array.buffer, (versions.get(array.buffer) ?? 0) + 1);
    if (!this.isAmongThreads) return length > 0 ? array.set(words.subarray(0, length)) : undefined;
    // Other threads may be counting into it, and adding the difference loses none of their counts.
    for (let index = 0; index < length; index++) {
      const change = (words[index] - before[index]) | 0;
      if (change !== 0) Atomics.add(array, index, change);
    }
  }
}

/**
 * @param {(SharedArray | undefined)[]} written Those that a kernel did change.
 * @returns {SharedArray[]}
 */
function checkedTargets(written) {
  const targets = written.filter((target) => target !== undefined);
  if (targets.length < written.length)
    throw badArgument('`Atomics` can change only an Int32Array or a Uint32Array, not a plain array or a Texture');
  /** @type {(a: ArrayBufferView, b: ArrayBufferView) => boolean} */
  const overlap = (a, b) =>
    a.buffer === b.buffer &&
    Math.max(a.byteOffset, b.byteOffset) < Math.min(a.byteOffset + a.byteLength, b.byteOffset + b.byteLength);
  if (targets.some((a, index) => targets.slice(0, index).some((b) => overlap(a.array, b.array))))
    throw badArgument('two of the arrays that `Atomics` changes are the same memory; pass it once');
  return targets;
}

module.exports = { SharedArray, checkedTargets };
