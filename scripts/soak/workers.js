'use strict';
// Workers that are terminated in the middle of a kernel, four at a time.
const { once } = require('node:events');
const { setTimeout: sleep } = require('node:timers/promises');
const { Worker, isMainThread, parentPort, workerData } = require('node:worker_threads');
const { GPU } = require('../..');
const { endless, spin } = require('../../__test__/support/endless');

const WORKERS = 200;
const AT_ONCE = 4;

async function workers(settings) {
  let [started, terminated] = [0, 0];
  const lane = async () => {
    while (started < WORKERS) {
      const index = started++;
      const worker = new Worker(__filename, { workerData: { settings, isAsync: index % 2 === 1 } });
      await once(worker, 'message');
      await sleep((index * 7) % 60);
      // A worker that had ended by itself gives no exit code of 1.
      if ((await worker.terminate()) === 1) terminated++;
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, lane));
  const stillWorks = new GPU(settings).createKernel(spin, { output: [2] })(0)[1] === 1;
  return {
    holds: terminated === WORKERS && stillWorks,
    report: `${terminated} of ${WORKERS} terminated in a kernel, with no crash`,
  };
}

if (!isMainThread) {
  const { settings, isAsync } = workerData;
  const { output, turns } = endless(settings.device);
  const kernel = new GPU(settings).createKernel(spin, { output, pipeline: true, asyncMode: isAsync });
  kernel.build(turns);
  parentPort.postMessage('starting');
  kernel(turns);
}

module.exports = { workers };
