'use strict';
// What stands behind a `GPU`: its device, and its kernels and pipelines, which it lists without keeping them alive.
const { listOwners, memoryUsageOf } = require('../addon');
const { Slot } = require('../data/slot');
const { deviceOf } = require('./context');

let joined = 0;

/** An empty slot, which the addon can list for as long as its member lives. */
class Membership extends Slot {
  order = joined++;

  /**
   * @param {number} group
   * @param {object} member
   */
  constructor(group, member) {
    super(group);
    this.member = member;
  }
}

/** @type {WeakMap<object, Membership>} */
const memberships = new WeakMap();
/** @type {WeakMap<object, Host>} By `GPU`. */
const hosts = new WeakMap();

class Host {
  /** Its id is no other group's while this lives. */
  #slot = new Slot(0);
  group = this.#slot.id + 1;

  /**
   * @param {object} gpu
   * @param {import('./context').Context} context
   */
  constructor(gpu, context) {
    this.context = context;
    this.device = deviceOf(context);
    hosts.set(gpu, this);
  }

  /** @param {object} member */
  add(member) {
    memberships.set(member, new Membership(this.group, member));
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

  memoryUsage() {
    return memoryUsageOf(this.group);
  }
}

/** @param {object | null} gpu */
function hostOf(gpu) {
  return gpu === null ? undefined : hosts.get(gpu);
}

/** @param {object} member A kernel or a pipeline, which its `GPU` then no longer lists. */
function leaveHost(member) {
  memberships.get(member)?.release();
  memberships.delete(member);
}

module.exports = { Host, hostOf, leaveHost };
