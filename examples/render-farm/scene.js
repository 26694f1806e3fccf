'use strict';
// A scene is a graphical kernel whose argument is the frame's number. This Julia set loops in 120 frames.
const { GPU } = require('gpurs-node');

module.exports = new GPU({ device: 'cpu' }).createKernel(
  function (frame) {
    const angle = (2 * Math.PI * frame) / this.constants.period;
    const [cx, cy] = [0.7885 * Math.cos(angle), 0.7885 * Math.sin(angle)];
    let x = (2.4 * (this.thread.x - this.output.x / 2)) / this.output.y;
    let y = (2.4 * (this.thread.y - this.output.y / 2)) / this.output.y;
    let steps = 0;
    for (; steps < 100 && x * x + y * y < 16; steps++) [x, y] = [x * x - y * y + cx, 2 * x * y + cy];
    const glow = Math.sqrt(steps / 100);
    this.color(2 * glow * glow, 1.2 * glow * glow, 0.1 + glow * (1.8 - 1.6 * glow));
  },
  { output: [640, 360], graphical: true, constants: { period: 120 } },
);
