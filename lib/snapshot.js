'use strict';
// Arguments and constants as they were at a call, for work that runs later.
const { writeSlot } = require('./addon');
const { inThisRealm } = require('./errors');
const { Reader } = require('./reader');
const { Slot } = require('./slot');

/**
 * @typedef {object} Item
 * @property {number} type
 * @property {number[]} params Its value, or its extents.
 * @property {Slot} [slot]
 * @property {import('./shared-arrays').SharedArray} [shared]
 */

/** @param {ArrayBufferView} view */
const bytesOf = (view) => Buffer.from(view.buffer, view.byteOffset, view.byteLength);

class Snapshot extends Reader {
  /** @type {Item[]} */
  items = [];
  /** @type {Map<string, { index: number, bytes: Buffer }> | null} The last array that had each name. */
  recent = null;
  /** The position of what was added last. */
  latest = -1;
  #what = '';

  /**
   * @param {import('./reader').Reading} reading
   * @param {number} group
   */
  constructor(reading, group) {
    super(reading);
    this.group = group;
  }

  /** @type {Reader['add']} */
  add(value, what, holdsVectors) {
    // All inputs count as the first, so that a long trace keeps one spare array.
    this.count = 0;
    this.#what = what;
    return super.add(value, what, holdsVectors);
  }

  /** @type {Reader['keepScalar']} */
  keepScalar(type, value) {
    this.latest = this.items.push({ type, params: value === undefined ? [] : [value] }) - 1;
  }

  /** @type {Reader['keepArray']} */
  keepArray(type, extents, memory, shared) {
    const item = { type, params: extents, shared };
    if (memory instanceof Slot) return void (this.latest = this.items.push({ ...item, slot: memory.retain() }) - 1);
    if (this.#isRepeat(item, memory)) return;
    const slot = new Slot(this.group).retain();
    this.latest = this.items.push({ ...item, slot }) - 1;
    inThisRealm(() => writeSlot(slot.id, memory));
    this.recent?.set(`${this.#what} ${type} ${extents}`, { index: this.latest, bytes: Buffer.from(bytesOf(memory)) });
  }

  /**
   * A traced loop passes the same array at every step, and may have edited it in between.
   * @param {Item} item
   * @param {ArrayBufferView} memory
   */
  #isRepeat({ type, params, shared }, memory) {
    if (!this.recent) return false;
    const sameArray = shared ? this.items.findIndex((item) => item.shared?.array === shared.array) : -1;
    const last = shared ? undefined : this.recent.get(`${this.#what} ${type} ${params}`);
    const isEqual = last && !this.items[last.index].shared && last.bytes.equals(bytesOf(memory));
    this.latest = isEqual ? last.index : sameArray;
    return this.latest >= 0;
  }

  release() {
    for (const { slot } of this.items.splice(0)) slot?.release();
  }
}

module.exports = { Snapshot };
