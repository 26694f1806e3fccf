'use strict';
// Removes speckles from a grey image, with a local array in each cell.
const { GPU, input } = require('gpurs-node');

function medianFilter(gpu, width, height, radius) {
  const kernel = gpu.createKernel(
    function (image) {
      const { radius } = this.constants;
      const clamp = (index, length) => Math.min(Math.max(index, 0), length - 1);
      const side = 2 * radius + 1;
      const window = new Uint8Array(side * side);
      for (let row = 0; row < side; row++) {
        const line = image[clamp(this.thread.y + row - radius, image.length)];
        for (let column = 0; column < side; column++)
          window[row * side + column] = line[clamp(this.thread.x + column - radius, line.length)];
      }
      // Takes out the least, again and again. Every cell makes the same moves, so they stay in step.
      let least = 0;
      for (let first = 0; first <= window.length >> 1; first++) {
        least = window[first];
        for (let other = first + 1; other < window.length; other++)
          [least, window[other]] = [Math.min(least, window[other]), Math.max(least, window[other])];
      }
      return least;
    },
    { output: [width, height], constants: { radius }, format: 'Uint8Array' },
  );
  return (pixels) => kernel(input(pixels, [width, height]));
}

if (require.main === module) {
  const speckled = new Uint8Array(25).fill(7).with(12, 255);
  console.log(medianFilter(new GPU(), 5, 5, 1)(speckled)[2].join(' '));
}

module.exports = { medianFilter };
