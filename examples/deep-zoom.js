'use strict';
// The Mandelbrot set at a scale where float32 cannot tell one pixel from the next.
const { GPU } = require('gpurs-node');

const SEAHORSE = { x: -0.743643887037151, y: 0.13182590420533, span: 1e-8 };

/** Gives a function from a view to each pixel's count of iterations. */
function zoomer(gpu, width, height, limit) {
  const kernel = gpu.createKernel(
    function (centerX, centerY, step) {
      const c = {
        x: centerX + (this.thread.x - this.output.x / 2) * step,
        y: centerY + (this.thread.y - this.output.y / 2) * step,
      };
      let z = { x: 0, y: 0 };
      let count = 0;
      for (; count < this.constants.limit && z.x * z.x + z.y * z.y <= 4; count++)
        z = { x: z.x * z.x - z.y * z.y + c.x, y: 2 * z.x * z.y + c.y };
      return count;
    },
    { output: [width, height], constants: { limit }, precision: 'double', format: 'Uint16Array' },
  );
  return ({ x, y, span }) => kernel(x, y, span / width);
}

if (require.main === module) {
  for (const row of zoomer(new GPU(), 78, 30, 3000)(SEAHORSE))
    console.log(Array.from(row, (count) => ' .:-=+*#%@'[(count >> 6) % 10]).join(''));
}

module.exports = { SEAHORSE, zoomer };
