'use strict';
// The folder of frames. It is the only record of what is done, so a render can resume without Redis's data.
const { randomUUID } = require('node:crypto');
const fs = require('node:fs/promises');
const { existsSync } = require('node:fs');
const path = require('node:path');

const SCENE_FILE = 'scene.json';
const nameOf = (frame) => `frame-${String(frame).padStart(5, '0')}.png`;
const framesIn = ({ first, last }) => Array.from({ length: last - first + 1 }, (_, index) => first + index);

async function missingFrames(range) {
  const present = new Set(await fs.readdir(range.folder));
  return framesIn(range).filter((frame) => !present.has(nameOf(frame)));
}

/** The file has all of its contents or does not exist, wherever the process dies. */
async function writeAtomically(file, contents) {
  const partial = `${file}.${randomUUID()}.tmp`;
  await fs.writeFile(partial, contents, { flush: true });
  await fs.rename(partial, file);
}

async function holdsScene({ folder, kernel }) {
  const file = path.join(folder, SCENE_FILE);
  return existsSync(file) && (await fs.readFile(file, 'utf8')) === JSON.stringify(kernel);
}

/** Records the scene in the folder, so that frames of two scenes are never mixed. */
async function claimFolder({ folder, kernel }) {
  await fs.mkdir(folder, { recursive: true });
  if (await holdsScene({ folder, kernel })) return;
  if ((await fs.readdir(folder)).some((name) => /^frame-\d+\.png$/.test(name)))
    throw new Error(`${folder} holds frames of another scene; empty it, or choose another --out`);
  await writeAtomically(path.join(folder, SCENE_FILE), JSON.stringify(kernel));
}

/** Renders those frames of the range that are missing, and calls `onFrame` after each. */
async function renderFrames(gpu, range, onFrame) {
  if (!(await holdsScene(range)))
    throw new Error(`${range.folder} does not hold this scene; every machine must have that folder at that path`);
  const kernel = gpu.createKernel(range.kernel);
  const seed = kernel.randomSeed;
  try {
    for (const frame of await missingFrames(range)) {
      // A frame must not depend on which frames this kernel rendered before it.
      if (seed !== null) kernel.setRandomSeed(seed + frame);
      await kernel.exec(frame);
      await writeAtomically(path.join(range.folder, nameOf(frame)), kernel.canvas.toBuffer('image/png'));
      onFrame(frame);
    }
  } finally {
    kernel.destroy();
  }
}

/** Removes what dead workers left of the range's frames. */
async function removePartialFrames(range) {
  const names = new Set(framesIn(range).map(nameOf));
  for (const name of await fs.readdir(range.folder)) {
    if (names.has(/^(.+)\.[\w-]+\.tmp$/.exec(name)?.[1])) await fs.rm(path.join(range.folder, name), { force: true });
  }
}

module.exports = { claimFolder, missingFrames, removePartialFrames, renderFrames };
