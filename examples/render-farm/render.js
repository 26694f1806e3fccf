'use strict';
// The coordinator.
const path = require('node:path');
const { openGpu, positiveInteger, redisUrl, runCommand } = require('./command-line');
const { claimFolder, missingFrames, removePartialFrames, renderFrames } = require('./frames');

const USAGE = `Usage: node render.js [options]

Renders the frames that the folder lacks: on the workers if there is a Redis URL, and else here.

  --scene FILE          A kernel's JSON, or a module that exports a kernel (scene.js)
  --frames FIRST-LAST   The frames, or just one (0-119)
  --out FOLDER          Where the PNGs go; workers need it at the same path (frames)
  --redis URL           The farm's Redis (REDIS_URL)
  --frames-per-job N    How many frames a worker takes at a time (10)
  --device DEVICE       The device for a local render`;

const DEFAULTS = {
  scene: path.join(__dirname, 'scene.js'),
  frames: '0-119',
  out: 'frames',
  redis: process.env.REDIS_URL,
  'frames-per-job': '10',
  device: undefined,
};

function readScene(file) {
  const exported = require(path.resolve(file));
  const kernel = JSON.parse(JSON.stringify(exported.default ?? exported) ?? 'null');
  if (!kernel?.settings?.graphical) throw new Error(`${file} holds no kernel with \`graphical: true\``);
  return kernel;
}

function readFrames(text) {
  const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(text) ?? [];
  if (!(Number(first) <= Number(last))) throw new Error(`--frames takes a range such as 0-119, not "${text}"`);
  return { first: Number(first), last: Number(last) };
}

/** A terminal gets one line that changes, and a log a line for each change. */
function progressPrinter(total) {
  let shown;
  return (missing, workers) => {
    const staff = workers === undefined ? '' : `, ${workers} worker${workers === 1 ? '' : 's'}`;
    const line = `${total - missing}/${total} frames${staff}`;
    if (line !== shown) console.log(shown && process.stdout.isTTY ? `\x1b[A\x1b[K${line}` : line);
    shown = line;
  };
}

runCommand(USAGE, DEFAULTS, async (options) => {
  const range = { kernel: readScene(options.scene), ...readFrames(options.frames), folder: path.resolve(options.out) };
  const framesPerJob = positiveInteger(options['frames-per-job'], '--frames-per-job');
  const onProgress = progressPrinter(range.last - range.first + 1);
  await claimFolder(range);
  let missing = (await missingFrames(range)).length;
  onProgress(missing);

  if (options.redis) {
    // Required here, so that a local render needs no BullMQ.
    await require('./queue').renderOnFarm(range, { url: redisUrl(options.redis), framesPerJob, onProgress });
  } else {
    await renderFrames(openGpu(options.device), range, () => onProgress(--missing));
  }

  missing = (await missingFrames(range)).length;
  onProgress(missing);
  if (missing > 0) throw new Error(`the jobs are gone, but ${missing} frames are missing; run the command again`);
  await removePartialFrames(range);
  console.log(`The frames are in ${range.folder}`);
});
