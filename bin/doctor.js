'use strict';
// Tries every device, and gathers what `gpurs-node doctor` reports.
const { version } = require('../package.json');
const { adviceFor } = require('./advice');
const { readHost } = require('./host');
const { checkAnswers } = require('./verify/answers');
const { measureSpeed } = require('./verify/speed');

/**
 * @typedef {object} Trial
 * @property {number} index
 * @property {string | null} error
 * @property {string[]} quirks What its driver gets wrong. Kernels work around these, or fall back.
 * @property {import('./verify/answers').Answers} [answers] These two are there with `--verify`.
 * @property {import('./verify/speed').Speed} [speed]
 * @typedef {import('../lib/native').DeviceInfo & Trial} TriedDevice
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
 * @param {import('../lib/api/gpu').GPU} gpu
 * @returns {string | null} What went wrong.
 */
function tryKernel(gpu) {
  const values = Array.from({ length: 100 }, (_, index) => index / 4);
  const sums = gpu.createKernel(runningSum, { output: [values.length] })(values);
  const wrong = values.findIndex((_, x) => sums[x] !== runningSum.call({ thread: { x } }, values));
  return wrong < 0 ? null : `cell ${wrong} has the wrong value ${sums[wrong]}`;
}

/**
 * @param {Report} report
 * @param {boolean} verifies
 */
function examineDevices(report, verifies) {
  // Loaded only now, so that a missing addon is reported like any other problem.
  const { Device } = require('../lib/addon');
  const { GPU } = require('../lib/api/gpu');
  report.devices = Device.list().map((listing, index) => {
    /** @type {TriedDevice} */
    const device = { index, ...listing, hasDoubles: false, limits: {}, quirks: [], error: null };
    try {
      const [opened, gpu] = [Device.open(index), new GPU({ device: index, fallback: false })];
      const { hasDoubles, limits } = opened.info();
      Object.assign(device, { hasDoubles, limits, quirks: opened.quirks(), error: tryKernel(gpu) });
      if (verifies) device.answers = checkAnswers(gpu);
      if (verifies) device.speed = measureSpeed(gpu);
      gpu.destroy();
    } catch (error) {
      device.error = messageOf(error);
    }
    return device;
  });
  for (const { name, error, answers } of report.devices) {
    if (error) report.problems.push(`a kernel failed on ${name}: ${error}`);
    for (const mistake of answers?.wrong ?? []) report.problems.push(`a wrong answer on ${name}: ${mistake}`);
  }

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

/** @param {{ require?: string, verify?: boolean }} options `require` is one of `REQUIREMENTS`. */
function examine({ require: required = '', verify = false }) {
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
    examineDevices(report, verify);
  } catch (error) {
    report.problems.push(messageOf(error));
  }
  const requirement = REQUIREMENTS.get(required);
  if (requirement && !requirement.isMet(report)) report.problems.push(requirement.otherwise);
  return report;
}

module.exports = { REQUIREMENTS, examine };
