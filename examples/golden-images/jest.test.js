'use strict';
const path = require('node:path');
const { GPU } = require('gpurs-node');
const { differenceFromGolden } = require('./golden');
const { renderSunset } = require('./sunset');

// GPURS_DEVICE picks the device, and `fallback: false` keeps the kernel on it.
const gpu = new GPU({ fallback: false });
afterAll(() => gpu.destroy());

test(`the sunset matches its golden picture on ${gpu.device.name}`, () => {
  const png = renderSunset(gpu);
  expect(png).toBeInstanceOf(Buffer);
  expect(differenceFromGolden(png, path.join(__dirname, 'sunset.png'))).toBeNull();
});
