'use strict';

/** Seeded floats in [lo, hi). */
function floats(length, seed, lo = 0, hi = 1) {
  const values = new Float32Array(length);
  let state = seed;
  for (let index = 0; index < length; index++) {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    values[index] = lo + (hi - lo) * (state / 2 ** 32);
  }
  return values;
}

const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

/** The median time of `call` in ms, over about `budget` ms and at least three calls. */
function medianMs(call, budget = 1000) {
  const times = [];
  call();
  for (const end = performance.now() + budget; times.length < 3 || (performance.now() < end && times.length < 200);) {
    const start = performance.now();
    call();
    times.push(performance.now() - start);
  }
  return median(times);
}

module.exports = { floats, median, medianMs };
