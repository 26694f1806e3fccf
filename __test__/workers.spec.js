'use strict';
const { ENGINES, onTextureEngines } = require('./support/engines');
const { endless, spin } = require('./support/endless');
const { inProcess } = require('./support/in-process');

const library = require.resolve('..');

/** Starts a kernel that never ends, as `how` says, and tells the parent. */
const busyWorker = `
  const { parentPort, workerData: { library, settings, source, output, turns, how } } = require('node:worker_threads');
  const gpu = new (require(library).GPU)(settings);
  const kept = gpu.createKernel(source, { output: [9], pipeline: true })(1);
  const kernel = gpu.createKernel(source, { output });
  if (how !== 'sync') kernel.exec(turns).catch(() => {});
  parentPort.postMessage(kept.toArray().length);
  if (how === 'exit') process.exit(0);
  if (how !== 'async') kernel(turns);`;

const dataFor = (engine) => ({ library, settings: ENGINES[engine], source: String(spin), ...endless(engine) });

onTextureEngines('workers compute at once, each with its own results', async (t, _, engine) => {
  const program = (_, workerData) => {
    const script = `const { parentPort, threadId, workerData } = require('node:worker_threads');
      const step = new (require(workerData.library).GPU)(workerData.settings)
        .createKernel('function (v, n) { return v[this.thread.x] + n; }', { output: [50000], pipeline: true });
      (async () => {
        let state = [0];
        for (let turn = 0; turn < 20; turn++) state = turn % 2 ? step(state, threadId) : await step.exec(state, threadId);
        parentPort.postMessage(state.toArray().every((value) => value === 20 * threadId));
      })();`;
    const { Worker } = require('node:worker_threads');
    return Promise.all(
      [1, 2, 3, 4, 5, 6].map(() =>
        require('node:events').once(new Worker(script, { eval: true, workerData }), 'message'),
      ),
    );
  };
  t.deepEqual(await inProcess(program, { args: [dataFor(engine)] }), {
    code: 0,
    stderr: '',
    value: Array(6).fill([true]),
  });
});

onTextureEngines('a worker may end, or be terminated, in the middle of a kernel', async (t, _, engine) => {
  const program = async ({ GPU }, script, data) => {
    const [{ Worker }, { once }] = [require('node:worker_threads'), require('node:events')];
    for (const how of ['sync', 'async', 'both', 'exit']) {
      const worker = new Worker(script, { eval: true, workerData: { ...data, how } });
      const exited = once(worker, 'exit');
      await once(worker, 'message');
      setTimeout(() => worker.terminate(), 100);
      await exited;
    }
    return new GPU(data.settings).createKernel(data.source, { output: [2] })(0)[1];
  };
  t.deepEqual(await inProcess(program, { args: [busyWorker, dataFor(engine)] }), { code: 0, stderr: '', value: 1 });
});

onTextureEngines('the process may exit in the middle of kernels, and can start children', async (t, _, engine) => {
  const program = async ({ GPU }, script, data, delay) => {
    const { Worker } = require('node:worker_threads');
    await require('node:events').once(
      new Worker(script, { eval: true, workerData: { ...data, how: 'sync' } }),
      'message',
    );
    new GPU(data.settings).createKernel(data.source.replace('255', '127'), { output: data.output }).exec(data.turns);
    const child = `new (require(${JSON.stringify(data.library)}).GPU)(${JSON.stringify(data.settings)}).createKernel(() => 7, { output: [1] })()[0]`;
    const code = delay ? Number(require('node:child_process').execFileSync(process.execPath, ['-p', child])) : 7;
    setTimeout(() => process.exit(code), delay);
  };
  for (const delay of [0, 50])
    t.like(await inProcess(program, { args: [busyWorker, dataFor(engine), delay] }), { code: 7, stderr: '' });
});
