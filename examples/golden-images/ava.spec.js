'use strict';
const path = require('node:path');
const test = require('ava');
const { GPU } = require('gpurs-node');
const { differenceFromGolden } = require('./golden');
const { renderSunset } = require('./sunset');

// GPURS_DEVICE picks the device, and `fallback: false` keeps the kernel on it.
const gpu = new GPU({ fallback: false });
test.after.always(() => gpu.destroy());

test(`the sunset matches its golden picture on ${gpu.device.name}`, (t) => {
  t.is(differenceFromGolden(renderSunset(gpu), path.join(__dirname, 'sunset.png')), null);
});
