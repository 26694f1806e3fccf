'use strict';
// The members that `GPU` has only because gpu.js's does.
const api = require('../api/gpu');
const { checkedSettings } = require('../api/spelling');
const { HeadlessGLKernel } = require('./gl-kernels');
const { CPUKernel, DevKernel, WebAssemblyKernel } = require('./kernels');

/** @typedef {import('../api/kernel').Kernel} Kernel */

/** @type {Record<string, typeof import('./kernels').Kernel>} The other modes have `HeadlessGLKernel`. */
const KERNEL_CLASSES = { cpu: CPUKernel, webasm: WebAssemblyKernel, dev: DevKernel };

let validate = true;

class GPU extends api.GPU {
  static isKernelMapSupported = true;
  static isSinglePrecisionSupported = true;
  static isFloatOutputSupported = true;
  static isWebAssemblySupported = true;
  static isWebGLSupported = false;
  static isWebGL2Supported = false;
  static isWebGPUSupported = false;
  static isCanvasSupported = false;
  static isOffscreenCanvasSupported = false;
  static isGPUHTMLImageArraySupported = false;

  static get isGPUSupported() {
    return HeadlessGLKernel.isSupported;
  }

  static get isHeadlessGLSupported() {
    return HeadlessGLKernel.isSupported;
  }

  static async isWebGPUAvailable() {
    return false;
  }

  static enableValidation() {
    validate = true;
  }

  /** Kept for gpu.js programs. The checks that keep results right and memory safe always run. */
  static disableValidation() {
    validate = false;
  }

  /** @type {Kernel[]} */
  #pushed = [];

  /** What a program pushes onto the list stays, and is destroyed with the rest. */
  get kernels() {
    const push = (/** @type {Kernel[]} */ ...added) => this.#pushed.push(...added);
    return Object.defineProperty([...super.kernels, ...this.#pushed], 'push', { value: push });
  }

  /** gpu.js programs empty the list so that kernels can be collected. */
  set kernels(list) {
    this.#pushed = this.#pushed.filter((kernel) => list.includes(kernel));
  }

  chooseKernel() {
    return (this.Kernel ??= KERNEL_CLASSES[this.mode] ?? HeadlessGLKernel);
  }

  /** @type {api.GPU['createKernel']} */
  createKernel(source, settings) {
    return super.createKernel(source, { validate, ...checkedSettings(settings) });
  }

  async destroy() {
    await super.destroy();
    this.kernels = [];
  }
}

module.exports = { GPU };
