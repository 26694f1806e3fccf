'use strict';
// What the coordinator's and the worker's command lines share.
const { parseArgs } = require('node:util');
const { GPU } = require('gpurs-node');

/** Runs `main` with the options, all of which take a value. `defaults` names them. */
async function runCommand(usage, defaults, main) {
  try {
    const options = Object.fromEntries(Object.keys(defaults).map((name) => [name, { type: 'string' }]));
    const { values } = parseArgs({ options: { ...options, help: { type: 'boolean', short: 'h' } } });
    if (values.help) console.log(usage);
    else await main({ ...defaults, ...values });
  } catch (error) {
    console.error(`error: ${error.message}`);
    process.exitCode = 1;
  }
}

function positiveInteger(text, option) {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`${option} takes a whole number above 0, not "${text}"`);
  return Number(text);
}

function redisUrl(text) {
  // The text may hold a password, and so stays out of the message.
  if (!/^rediss?:\/\/./.test(text ?? '')) throw new Error('--redis or REDIS_URL must be a URL like redis://HOST:PORT');
  return text;
}

const openGpu = (device) => new GPU({ device: /^\d+$/.test(device) ? Number(device) : device });

module.exports = { openGpu, positiveInteger, redisUrl, runCommand };
