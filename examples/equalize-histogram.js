'use strict';
// Spreads the greys of an image over the whole range, with a histogram that all cells count into.
const { GPU } = require('gpurs-node');

function equalizer(gpu, length) {
  const count = gpu.createKernel(
    function (pixels, bins) {
      Atomics.add(bins, pixels[this.thread.x], 1);
    },
    // Nothing is returned, so the smallest result will do.
    { output: [length], reduce: 'sum' },
  );
  const levels = gpu.createKernel(
    function (bins, total) {
      let upToHere = 0;
      for (let grey = 0; grey <= this.thread.x; grey++) upToHere += bins[grey];
      return Math.floor((upToHere * 255) / total);
    },
    { output: [256], format: 'Uint8Array', precision: 'double' },
  );
  const lookUp = gpu.createKernel(
    function (pixels, levels) {
      return levels[pixels[this.thread.x]];
    },
    { output: [length], format: 'Uint8Array' },
  );
  return (pixels) => {
    const bins = new Int32Array(256);
    count(pixels, bins);
    return lookUp(pixels, levels(bins, length));
  };
}

if (require.main === module) console.log(equalizer(new GPU(), 5)(Uint8Array.of(100, 101, 102, 103, 104)).join(' '));

module.exports = { equalizer };
