'use strict';
// Tries every device, and gathers what `gpurs-node doctor` reports.
const { version } = require('../package.json');
const { adviceFor } = require('./advice');
const { readHost } = require('./host');

/**
 * @typedef {import('../lib/native').DeviceInfo & { index: number, error: string | null }} TriedDevice
 * @typedef {object} Report
 * @property {string} version
 * @property {string} node
 * @property {string} platform
 * @property {TriedDevice[]} devices
 * @property {{ kind: string, name: string, reason: string } | null} chosen What `new GPU()` takes.
 * @property {import('./advice').Advice[]} advice
 * @property {string[]} problems Any of these fails the command.
 */

/** @type {Map<string, { isMet: (report: Report) => boolean, otherwise: string }>} */
const REQUIREMENTS = new Map([
  [
    'hardware',
    {
      isMet: ({ chosen }) => chosen?.kind === 'hardware',
      otherwise: 'a hardware GPU is required, and `new GPU()` does not take one',
    },
  ],
  [
    'gl',
    {
      isMet: ({ devices }) => devices.some(({ kind }) => kind !== 'cpu'),
      otherwise: 'a GL device is required, and there is none',
    },
  ],
]);

/** @param {unknown} error */
const messageOf = (error) => /** @type {Error} */ (error).message;

/**
 * @this {{ thread: { x: number } }}
 * @param {number[]} values
 */
function runningSum(values) {
  let sum = 0;
  for (let i = 0; i <= this.thread.x; i++) sum += values[i];
  return sum;
}

/**
 * @param {typeof import('../lib/api/gpu').GPU} GPU
 * @param {number} device
 * @returns {string | null} What went wrong.
 */
function tryKernel(GPU, device) {
  const values = Array.from({ length: 100 }, (_, index) => index / 4);
  try {
    const sums = new GPU({ device, fallback: false }).createKernel(runningSum, { output: [values.length] })(values);
    const wrong = values.findIndex((_, x) => sums[x] !== runningSum.call({ thread: { x } }, values));
    return wrong < 0 ? null : `cell ${wrong} has the wrong value ${sums[wrong]}`;
  } catch (error) {
    return messageOf(error);
  }
}

/** @param {Report} report */
function examineDevices(report) {
  // Loaded only now, so that a missing addon is reported like any other problem.
  const { Device } = require('../lib/addon');
  const { GPU } = require('../lib/api/gpu');
  report.devices = Device.list().map((device, index) => ({ index, ...device, error: tryKernel(GPU, index) }));
  for (const { name, error } of report.devices) if (error) report.problems.push(`a kernel failed on ${name}: ${error}`);

  const best = Device.open().info();
  if (best.kind !== 'hardware') {
    const hasGl = report.devices.some(({ kind }) => kind === 'software');
    report.advice = adviceFor(readHost(), { hasGl, hasLibEgl: !best.reason?.includes('libEGL could not be loaded') });
  }
  const { kind, name, reason } = new GPU().device;
  const variable = process.env.GPURS_DEVICE?.trim();
  report.chosen = {
    kind,
    name,
    reason: variable ? `GPURS_DEVICE is "${variable}"` : (reason ?? 'it is the first hardware GPU'),
  };
}

/** @param {string} [required] One of `REQUIREMENTS`. */
function examine(required = '') {
  const platform = `${process.platform}-${process.arch}`;
  /** @type {Report} */
  const report = {
    version,
    node: process.versions.node,
    platform,
    devices: [],
    chosen: null,
    advice: [],
    problems: [],
  };
  try {
    examineDevices(report);
  } catch (error) {
    report.problems.push(messageOf(error));
  }
  const requirement = REQUIREMENTS.get(required);
  if (requirement && !requirement.isMet(report)) report.problems.push(requirement.otherwise);
  return report;
}

module.exports = { REQUIREMENTS, examine };
