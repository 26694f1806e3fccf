'use strict';
const addon = require('../addon');
const { inThisRealm } = require('../errors');

// Frees forgotten slots when the program is idle. While it is busy, making new ones does.
const collections = new FinalizationRegistry(() => {
  isWatching = false;
  addon.collectSlots();
});
let isWatching = false;

/**
 * Memory or a program in the addon. It is filled once, and lasts until its last user releases it or
 * this object is collected. Whoever makes it is its first user.
 *
 * A released slot's `id` goes to the next new one. So whoever keeps an `id` while user code may run,
 * be it a getter, must have retained the slot.
 */
class Slot {
  #users = 1;

  /**
   * @param {number} group The number of the `GPU` whose memory it counts as, or 0.
   * @param {object} [options]
   * @param {boolean} [options.isBrief] Whether it is sure to be released when its call ends.
   * @param {number} [options.slot] The id of a slot that the addon has made.
   * @param {object} [options.owner] The object that such a slot lasts as long as.
   */
  constructor(group, { isBrief = false, slot, owner } = {}) {
    this.group = group;
    this.owner = owner;
    this.id = slot ?? addon.createSlot(this, group, isBrief);
    if (!isWatching) collections.register({}, null);
    isWatching = true;
  }

  /**
   * @param {number} group
   * @param {(id: number) => void} fill
   */
  static filledBy(group, fill, isBrief = false) {
    const slot = new Slot(group, { isBrief });
    try {
      inThisRealm(() => fill(slot.id));
    } catch (error) {
      slot.release();
      throw error;
    }
    return slot;
  }

  /**
   * @param {number} group
   * @param {import('./arrays').TypedArray} values
   * @param {import('../native').Device} [device] Without one, the copy is in the host's memory.
   */
  static copyOf(group, values, device) {
    return Slot.filledBy(group, (id) => addon.writeSlot(id, values, device));
  }

  /**
   * A copy of an argument, for as long as its call lasts.
   * @param {number} group
   * @param {import('./arrays').TypedArray} values
   */
  static briefCopyOf(group, values) {
    return Slot.filledBy(group, (id) => addon.writeSlot(id, values), true);
  }

  retain() {
    this.#users++;
    return this;
  }

  release() {
    if (--this.#users === 0) addon.releaseSlot(this.id);
  }
}

module.exports = { Slot };
