'use strict';
// V8 ends the process when its heap is full. So whatever makes millions of objects asks here first.
const vm = require('node:vm');

/** Less than this is not worth the asking. */
const SMALL = 8 << 20;
/** The part of V8's limit that is for young objects alone, and a margin. */
const RESERVED = 56 << 20;

function collectGarbage() {
  const v8 = require('node:v8');
  const exposed = vm.runInNewContext('globalThis.gc');
  if (exposed) return exposed();
  // The flag only decides whether a new context gets a `gc` function.
  v8.setFlagsFromString('--expose-gc');
  const gc = vm.runInNewContext('gc');
  v8.setFlagsFromString('--no-expose-gc');
  gc();
}

function freeBytes() {
  const { heap_size_limit: limit, used_heap_size: used } = require('node:v8').getHeapStatistics();
  return limit - RESERVED - used;
}

/** @param {number} bytes */
function fitsHeap(bytes) {
  if (bytes < SMALL || bytes <= freeBytes()) return true;
  // What is in use may be the last call's result, which nothing refers to any more.
  collectGarbage();
  return bytes <= freeBytes();
}

module.exports = { fitsHeap };
