'use strict';
// The kernels and pipelines of a `GPU`, listed without being kept alive.
const { listOwners, usageOf } = require('./addon');
const { Slot } = require('./slot');

/** Jest's realms may lack the symbols that Node adds to its own. */
const DISPOSE = Symbol.dispose ?? Symbol.for('nodejs.dispose');
const ASYNC_DISPOSE = Symbol.asyncDispose ?? Symbol.for('nodejs.asyncDispose');

let joined = 0;

/** Its member holds it, and nothing else does. */
class Membership extends Slot {
  order = joined++;

  /**
   * @param {number} group
   * @param {object} member
   */
  constructor(group, member) {
    super(group);
    this.member = member;
    this.retain();
  }
}

class Members {
  /** Its id is no other group's while this lives. */
  #slot = new Slot(0);
  group = this.#slot.id + 1;

  /** @param {object} member It must keep the result, and release it to leave. */
  add(member) {
    return new Membership(this.group, member);
  }

  /**
   * @template T
   * @param {abstract new (...args: any[]) => T} Class
   * @returns {T[]} Oldest first.
   */
  list(Class) {
    const all = Array.from(listOwners(this.group)).filter((owner) => owner instanceof Membership);
    return all.sort((a, b) => a.order - b.order).flatMap(({ member }) => (member instanceof Class ? [member] : []));
  }

  usage() {
    return usageOf(this.group);
  }
}

module.exports = { ASYNC_DISPOSE, DISPOSE, Members };
