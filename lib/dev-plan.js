'use strict';
// A pipeline's plan in `dev` mode, where the steps run on this thread, at the call.
const { toPlain } = require('./dev-values');
const { mentions } = require('./functions');
const { Reference } = require('./plan');
const { now } = require('./queue');
const { checkedOutput } = require('./settings');
const { utils } = require('./utils');

class DevPlan {
  /** @type {{ kernel: import('./dev-kernel').DevKernel, output: number[], args: unknown[], constants: object }[]} */
  steps = [];
  #resultCount = 0;

  /** @type {import('./plan').Plan['record']} */
  record(kernel, args) {
    // `Atomics` must reach the caller's own array.
    const freeze = (/** @type {unknown} */ value) =>
      value instanceof Reference || (mentions(kernel, 'Atomics') && ArrayBuffer.isView(value))
        ? value
        : utils.clone(toPlain(value));
    const used = Object.entries(kernel.constants ?? {}).filter(([name]) => mentions(kernel, name));
    this.steps.push({
      kernel: /** @type {import('./dev-kernel').DevKernel} */ (kernel),
      output: checkedOutput(kernel, args),
      args: args.map(freeze),
      constants: Object.fromEntries(used.map(([name, value]) => [name, freeze(value)])),
    });
    return Array.from(
      { length: 1 + (kernel.subKernels?.length ?? 0) },
      () => new Reference('results', this.#resultCount++),
    );
  }

  /** @type {import('./plan').Plan['call']} */
  call(args, wanted, deliver) {
    /** @type {any[]} */
    const results = [];
    const valueOf = (/** @type {unknown} */ value) =>
      value instanceof Reference ? (value.list === 'arguments' ? args : results)[value.index] : value;
    const run = () => {
      for (const step of this.steps)
        results.push(...step.kernel.compute(step.output, step.args.map(valueOf), step.constants));
      const give = (/** @type {import('./plan').Wanted} */ { reference, stays }) => {
        const value = valueOf(reference);
        return stays || reference.list === 'arguments' ? value : (value.data?.slice() ?? value);
      };
      return deliver(wanted.map(give), null);
    };
    return { work: now(run), release() {}, shared: [] };
  }

  release() {}
}

module.exports = { DevPlan };
