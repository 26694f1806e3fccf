'use strict';
// The farm's queue on BullMQ. A job is `{ kernel, first, last, folder }`.
const { createHash } = require('node:crypto');
const os = require('node:os');
const { setTimeout: sleep } = require('node:timers/promises');
const { Queue, Worker } = require('bullmq');
const { missingFrames, renderFrames } = require('./frames');

const QUEUE = 'gpurs-render-farm';
const POLL_MS = 250;

/** The id follows from the contents, so a coordinator that starts again adds no job twice. */
function jobOf(range) {
  const jobId = createHash('sha256').update(JSON.stringify(range)).digest('hex');
  const opts = { jobId, attempts: 3, removeOnComplete: true, removeOnFail: { age: 24 * 3600 } };
  return { name: `frames ${range.first}-${range.last}`, data: range, opts };
}

/** Jobs start at multiples of `size`, whatever is done already. */
function jobsFor(range, missing, size) {
  const starts = new Set(missing.map((frame) => frame - (frame % size)));
  return Array.from(starts, (start) =>
    jobOf({ ...range, first: Math.max(start, range.first), last: Math.min(start + size - 1, range.last) }),
  );
}

/** Queues the missing frames, and waits for the workers. `onProgress` gets how many are missing. */
async function renderOnFarm(range, { url, framesPerJob, onProgress }) {
  // Without Redis it fails at once, and does not hang. Running it again loses nothing.
  const queue = new Queue(QUEUE, { connection: { url, retryStrategy: () => null } });
  let connectionError;
  queue.on('error', (error) => (connectionError ??= error));
  try {
    const jobs = jobsFor(range, await missingFrames(range), framesPerJob);
    // A job that failed in an earlier run would keep its id. Those that workers hold stay.
    const withdraw = () => Promise.all(jobs.map(({ opts }) => queue.remove(opts.jobId)));
    await withdraw();
    await queue.addBulk(jobs);
    for (const { name, opts } of jobs) {
      // A job that is done has been removed, and so is unknown.
      for (let state; (state = await queue.getJobState(opts.jobId)) !== 'unknown'; await sleep(POLL_MS)) {
        if (state === 'failed') {
          const { failedReason } = await queue.getJob(opts.jobId);
          await withdraw();
          throw new Error(`${name} failed: ${failedReason}`);
        }
        onProgress((await missingFrames(range)).length, await queue.getWorkersCount());
      }
    }
  } catch (error) {
    if (!connectionError && error.message !== 'Connection is closed.') throw error;
    const { message, code } = connectionError ?? error;
    throw new Error(`there is no connection to Redis (${message || code}); run the command again to resume`);
  } finally {
    await queue.close();
  }
}

/** Takes one job at a time. If a worker dies, its job goes to another once the lock has run out. */
function startWorker(gpu, { url, lockMs, onFrame }) {
  async function render({ data }) {
    try {
      await renderFrames(gpu, data, onFrame);
    } catch (error) {
      throw new Error(`on ${os.hostname()}, ${gpu.device.name}: ${error.message}`);
    }
  }
  return new Worker(QUEUE, render, {
    connection: { url },
    lockDuration: lockMs,
    stalledInterval: lockMs,
    maxStalledCount: 5,
  });
}

module.exports = { renderOnFarm, startWorker };
