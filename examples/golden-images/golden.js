'use strict';
const fs = require('node:fs');
const { PNG } = require('pngjs');

/** Devices may round a channel to neighbouring bytes. */
const TOLERANCE = 1;

/**
 * Gives null if `png` shows the picture in `goldenFile`. Otherwise it saves `png` beside that file, and
 * says what differs. With UPDATE_GOLDEN set, `png` becomes the golden picture.
 */
function differenceFromGolden(png, goldenFile) {
  if (process.env.UPDATE_GOLDEN) fs.writeFileSync(goldenFile, png);
  if (!fs.existsSync(goldenFile)) return `there is no ${goldenFile}; run the test with UPDATE_GOLDEN=1`;
  const difference = compare(PNG.sync.read(png), PNG.sync.read(fs.readFileSync(goldenFile)));
  if (!difference) return null;
  const actualFile = goldenFile.replace(/(\.png)?$/, '.actual.png');
  fs.writeFileSync(actualFile, png);
  return `${difference}; see ${actualFile}`;
}

function compare(actual, golden) {
  if (actual.width !== golden.width || actual.height !== golden.height)
    return `the picture is ${actual.width} x ${actual.height}, not ${golden.width} x ${golden.height}`;
  const pixels = new Set();
  actual.data.forEach((byte, index) => Math.abs(byte - golden.data[index]) > TOLERANCE && pixels.add(index >> 2));
  return pixels.size > 0 ? `${pixels.size} of ${actual.width * actual.height} pixels differ` : null;
}

module.exports = { differenceFromGolden };
