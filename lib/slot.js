'use strict';
const addon = require('./addon');

// Frees forgotten slots when the program is idle. While it is busy, making new ones does.
const collections = new FinalizationRegistry(() => {
  isWatching = false;
  addon.sweepSlots();
});
let isWatching = false;

/** A texture or a program that lasts as long as this object, or until its last user releases it. */
class Slot {
  users = 0;

  /** @param {number} group The number of the `GPU` whose memory it counts as, or 0. */
  constructor(group) {
    this.group = group;
    this.id = addon.createSlot(this, group);
    if (!isWatching) collections.register({}, null);
    isWatching = true;
  }

  retain() {
    this.users++;
    return this;
  }

  release() {
    if (--this.users === 0) addon.releaseSlot(this.id);
  }
}

module.exports = { Slot };
