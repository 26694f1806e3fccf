#!/usr/bin/env node
'use strict';
const { parseArgs } = require('node:util');
const { version } = require('../package.json');
const { REQUIREMENTS, examine } = require('./doctor');
const { formatReport } = require('./report');

const USAGE = `Usage: gpurs-node doctor [--verify] [--json] [--require hardware|gl]

Lists the devices, runs a kernel on each, and says which one \`new GPU()\` takes.
Where there is no hardware GPU, it names the likely fix.

  --verify            Check some hundreds of known answers on each device, and measure its speed
  --json              Print the report as JSON
  --require hardware  Fail unless \`new GPU()\` takes a hardware GPU
  --require gl        Fail unless there is a GL device, be it in software
  -h, --help          Print this text
  -v, --version       Print the version

The exit status is 0 if all is well, 1 if there is a problem, and 2 for bad usage.`;

function readCommandLine() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      verify: { type: 'boolean' },
      json: { type: 'boolean' },
      require: { type: 'string' },
      help: { type: 'boolean', short: 'h' },
      version: { type: 'boolean', short: 'v' },
    },
  });
  if (values.help || values.version) return values;
  const command = positionals.join(' ');
  if (command !== 'doctor') throw new Error(command ? `there is no command "${command}"` : 'no command was given');
  if (values.require !== undefined && !REQUIREMENTS.has(values.require))
    throw new Error(`--require takes ${[...REQUIREMENTS.keys()].join(' or ')}, not "${values.require}"`);
  return values;
}

/** @returns {number} The exit status. */
function main() {
  let options;
  try {
    options = readCommandLine();
  } catch (error) {
    console.error(`gpurs-node: ${/** @type {Error} */ (error).message}\n\n${USAGE}`);
    return 2;
  }
  if (options.help || options.version) {
    console.log(options.help ? USAGE : version);
    return 0;
  }
  const report = examine(options);
  console.log(options.json ? JSON.stringify(report, null, 2) : formatReport(report));
  return report.problems.length > 0 ? 1 : 0;
}

process.exitCode = main();
