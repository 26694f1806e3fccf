'use strict';
const { Kernel } = require('./kernel');

/** `mode: 'cpu'`: float64, as plain JavaScript computes. */
class CPUKernel extends Kernel {
  static mode = 'cpu';
  static contract = { computesDoubles: true, keepsTextures: false, device: 'cpu' };
}

/** `mode: 'webasm'`: float32 on the CPU engine. */
class WebAssemblyKernel extends Kernel {
  static mode = 'webasm';
  static contract = { computesDoubles: false, keepsTextures: false, device: 'cpu' };
}

module.exports = { CPUKernel, WebAssemblyKernel };
