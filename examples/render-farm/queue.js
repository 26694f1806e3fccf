'use strict';
// The farm's queue on BullMQ. A job is `{ kernel, first, last, folder }`.
const { createHash } = require('node:crypto');
const os = require('node:os');
const { setTimeout: sleep } = require('node:timers/promises');
const { Queue, Worker } = require('bullmq');
const { missingFrames, renderFrames } = require('./frames');

const QUEUE = 'gpurs-render-farm';
const POLL_MS = 250;
/** A job that has failed waits this long, and twice as long the next time. */
const BACKOFF = { type: 'exponential', delay: 500 };

/** The id follows from the contents, so a coordinator that starts again adds no job twice. */
function jobOf(range) {
  const jobId = createHash('sha256').update(JSON.stringify(range)).digest('hex');
  const opts = { jobId, attempts: 3, backoff: BACKOFF, removeOnComplete: true, removeOnFail: { age: 24 * 3600 } };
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

/** Gives up on a frame that takes too long. A kernel's own `timeout` could not end one on a GPU that hangs. */
function withDeadline(start, frameMs) {
  return new Promise((resolve, reject) => {
    const late = Object.assign(new Error(`a frame took more than ${frameMs / 1000} s`), { isHung: true });
    const timer = setTimeout(reject, frameMs, late);
    start(() => timer.refresh())
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
  });
}

/** Takes one job at a time. If a worker dies, its job goes to another once the lock has run out. */
function startWorker(gpu, { url, lockMs, frameMs, onFrame }) {
  async function render({ data, attemptsMade }) {
    try {
      await withDeadline((restart) => renderFrames(gpu, data, (frame) => (restart(), onFrame(frame))), frameMs);
    } catch (error) {
      // This worker may be what is broken. It rests for longer than the job does, so that another gets the next try.
      await worker.pause(true);
      if (!error.isHung)
        setTimeout(() => worker.closing || worker.resume(), 4 * BACKOFF.delay * 2 ** attemptsMade).unref();
      throw new Error(`on ${os.hostname()}, ${gpu.device.name}: ${error.message}`, { cause: error });
    }
  }
  const worker = new Worker(QUEUE, render, {
    connection: { url },
    lockDuration: lockMs,
    stalledInterval: lockMs,
    maxStalledCount: 5,
  });
  return worker;
}

module.exports = { renderOnFarm, startWorker };
