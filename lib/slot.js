'use strict';
const addon = require('./addon');

// Frees forgotten slots when the program is idle. While it is busy, making new ones does.
const collections = new FinalizationRegistry(() => {
  isWatching = false;
  addon.sweepSlots();
});
let isWatching = false;

/** Device memory that lasts as long as this object, or until its last user releases it. */
class Slot {
  id = addon.createSlot(this);
  users = 0;

  constructor() {
    if (!isWatching) collections.register({}, null);
    isWatching = true;
  }

  release() {
    if (--this.users === 0) addon.releaseSlot(this.id);
  }
}

module.exports = { Slot };
