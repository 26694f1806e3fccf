'use strict';
// While a pipeline's function runs, calls of kernels and of building blocks are recorded and not run.

const tracing = {
  /** @type {((kernel: import('./kernel').Kernel, args: unknown[]) => unknown) | null} */
  record: null,
  /** @type {((gpu: import('./gpu').GPU, block: import('../run/blocks').Block, args: unknown[]) => unknown) | null} */
  recordBlock: null,
};

module.exports = { tracing };
