'use strict';
// Splits the time of one call, for `kernel.profile()` and `pipeline.profile()`.
const addon = require('../addon');

/** @typedef {'copying' | 'compiling' | 'running' | 'readingBack'} Phase */

class Stopwatch {
  times = { copying: 0, compiling: 0, running: 0, readingBack: 0 };
  #last = performance.now();

  /**
   * Counts the time since the last lap as `phase`, less what the addon has spent in phases of its own.
   * @param {Phase} phase
   */
  lap(phase) {
    const { copying, compiling, readingBack } = addon.takeProfile(true);
    const now = performance.now();
    this.times.copying += copying;
    this.times.compiling += compiling;
    this.times.readingBack += readingBack;
    this.times[phase] += Math.max(0, now - this.#last - copying - compiling - readingBack);
    this.#last = now;
  }
}

/**
 * What is left after the last lap of `call` is the shaping of its result.
 * @template T
 * @param {(stopwatch: Stopwatch) => T} call
 */
function profiled(call) {
  const stopwatch = new Stopwatch();
  addon.takeProfile(true);
  try {
    const result = call(stopwatch);
    stopwatch.lap('readingBack');
    const { times } = stopwatch;
    return { result, total: times.copying + times.compiling + times.running + times.readingBack, ...times };
  } finally {
    addon.takeProfile(false);
  }
}

module.exports = { Stopwatch, profiled };
