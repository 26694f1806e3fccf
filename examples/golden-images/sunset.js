'use strict';
// The code under test.

/** @returns {Buffer} A PNG. */
function renderSunset(gpu) {
  const kernel = gpu.createKernel(
    function () {
      const x = (this.thread.x - this.output.x / 2) / this.output.y;
      const y = this.thread.y / this.output.y - 0.4;
      // Soft edges keep a rounding difference between devices from flipping a whole pixel.
      const inside = (distance) => Math.min(Math.max(0.5 - distance * this.output.y, 0), 1);
      const sun = inside(Math.hypot(x, y - 0.1) - 0.25);
      const sky = 1 - inside(y - 0.06 * Math.sin(7 * x) - 0.03 * Math.sin(17 * x + 1));
      this.color(0.1 + sky * (0.8 - y + sun), 0.1 + sky * (0.3 - 0.4 * y + 0.5 * sun), 0.2 + sky * 0.4 * y);
    },
    { output: [128, 72], graphical: true },
  );
  kernel();
  return kernel.canvas.toBuffer('image/png');
}

module.exports = { renderSunset };
