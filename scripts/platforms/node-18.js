'use strict';
// Debian 12's Node for ARM is version 18. These are the methods of Node 20 that the package and its tests use.
const METHODS = {
  toReversed() {
    return this.slice().reverse();
  },
  toSorted(compare) {
    return this.slice().sort(compare);
  },
  with(index, value) {
    const copy = this.slice();
    copy[index < 0 ? index + copy.length : index] = value;
    return copy;
  },
};

const TypedArray = Object.getPrototypeOf(Uint8Array);
for (const { prototype } of [Array, TypedArray])
  for (const [name, value] of Object.entries(METHODS))
    if (!(name in prototype)) Object.defineProperty(prototype, name, { value, writable: true, configurable: true });
