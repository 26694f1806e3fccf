'use strict';
// A kernel for tests to stop.

/** With `turns` at 1e12 it takes for ever, in a loop that is proved finite. */
function spin(turns) {
  let state = this.thread.x;
  for (let turn = 0; turn < turns; turn++) state = (Math.imul(state, 1664525) + 1) >> 1;
  return state & 255;
}

/** Long on each engine: llvmpipe ends a cell's loops early, and so gets many cells. */
const endless = (engine) => (engine === 'gl' ? { output: [2048, 2048], turns: 60000 } : { output: [4], turns: 1e12 });

module.exports = { endless, spin };
