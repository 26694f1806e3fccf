'use strict';
// Runs the path tracer as a kernel, and writes spheres.png.
const fs = require('node:fs');
const { GPU } = require('gpurs-node');
const { pixel } = require('./tracer');

const kernel = new GPU().createKernel(
  function (samples) {
    this.color(...pixel(this.thread.x, this.thread.y, this.output.x, this.output.y, samples));
  },
  { output: [640, 360], graphical: true },
);
kernel(64);
fs.writeFileSync('spheres.png', kernel.canvas.toBuffer('image/png'));
