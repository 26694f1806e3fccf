'use strict';
// While a pipeline's function runs, kernel calls are recorded and not run.

/** @type {{ record: ((kernel: import('./kernel').Kernel, args: unknown[]) => unknown) | null }} */
const tracing = { record: null };

module.exports = { tracing };
