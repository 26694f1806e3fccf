'use strict';
// What stands behind a `GPU`: its device, and its kernels and pipelines, which it lists without keeping them alive.
const { createSlot, listOwners, memoryUsageOf } = require('../addon');
const { Slot } = require('../data/slot');
const { deviceOf } = require('./context');

let joined = 0;

/**
 * For each kernel and pipeline, an empty slot by which the addon lists it for as long as it lives.
 * A value must not refer to its key: V8's quick collections would then keep both, and the heap would grow.
 * @type {WeakMap<object, { slot: Slot, order: number }>}
 */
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
    const slot = new Slot(this.group, { slot: createSlot(member, this.group, false) });
    memberships.set(member, { slot, order: joined++ });
  }

  /**
   * @template T
   * @param {abstract new (...args: any[]) => T} Class
   * @returns {T[]} Oldest first.
   */
  list(Class) {
    const orderOf = (/** @type {object} */ member) => memberships.get(member)?.order ?? 0;
    const all = Array.from(listOwners(this.group)).sort((a, b) => orderOf(a) - orderOf(b));
    return all.flatMap((member) => (member instanceof Class ? [member] : []));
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
  memberships.get(member)?.slot.release();
  memberships.delete(member);
}

module.exports = { Host, hostOf, leaveHost };
