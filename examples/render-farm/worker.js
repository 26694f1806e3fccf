'use strict';
// A worker. Start one for each device.
const { openGpu, positiveInteger, redisUrl, runCommand } = require('./command-line');
const { startWorker } = require('./queue');

const USAGE = `Usage: node worker.js [options]

Renders the farm's jobs on one device, until it is stopped.

  --redis URL        The farm's Redis (REDIS_URL)
  --device DEVICE    cpu, gl, hardware, an index, or a part of a name
  --lock-seconds N   How long a silent worker keeps its job; more than a frame takes (30)
  --frame-seconds N  How long a frame may take, before the worker gives up its job and ends (600)`;

runCommand(
  USAGE,
  { redis: process.env.REDIS_URL, device: undefined, 'lock-seconds': '30', 'frame-seconds': '600' },
  (options) => {
    const gpu = openGpu(options.device);
    const worker = startWorker(gpu, {
      url: redisUrl(options.redis),
      lockMs: 1000 * positiveInteger(options['lock-seconds'], '--lock-seconds'),
      frameMs: 1000 * positiveInteger(options['frame-seconds'], '--frame-seconds'),
      onFrame: (frame) => console.log(`frame ${frame}`),
    });
    worker.on('ready', () => console.log(`Waiting for jobs on ${gpu.device.name}`));
    worker.on('failed', (job, error) => {
      console.error(`${job?.name} failed ${error.message}`);
      // An orderly exit would wait for the device.
      if (error.cause?.isHung) process.kill(process.pid, 'SIGKILL');
    });
    worker.on('error', ({ message, code }) => console.error(`Redis: ${message || code}`));
    // The job in hand is finished first. A second signal ends the process at once.
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => worker.close());
  },
);
