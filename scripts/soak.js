'use strict';
// Shows that the addon can live in a server. Each check runs in a process of its own, on loopback only.
//   npm run soak -- [--engines cpu,gl] [--only server,calls,cycles,textures,workers] [--seconds 120]
const { spawnSync } = require('node:child_process');
const { parseArgs } = require('node:util');
const checks = { ...require('./soak/server'), ...require('./soak/memory'), ...require('./soak/workers') };

const ENGINES = { cpu: { device: 'cpu', fallback: false }, gl: { device: 'gl', fallback: false } };
const SPARE_SECONDS = 300;
// V8 doubles its young generation at a time of its own choosing, which would pass for a leak of 16 MB.
const FULL_YOUNG_GENERATION = ['--min-semi-space-size=16', '--max-semi-space-size=16'];

const text = (value) => ({ type: 'string', default: value });
const { values: options } = parseArgs({
  options: {
    engines: text('cpu,gl'),
    only: text(Object.keys(checks).join()),
    seconds: text('120'),
    child: { type: 'boolean' },
  },
});
const seconds = Number(options.seconds);

if (options.child) {
  checks[options.only](ENGINES[options.engines], seconds).then(({ holds, report }) => {
    console.log(`${holds ? 'ok  ' : 'FAIL'} ${options.only} [${options.engines}]: ${report}`);
    process.exitCode = holds ? 0 : 1;
  });
} else {
  for (const engine of options.engines.split(',')) {
    for (const name of options.only.split(',')) {
      const args = [__filename, '--child', '--engines', engine, '--only', name, '--seconds', options.seconds];
      const { status, signal } = spawnSync(process.execPath, [...FULL_YOUNG_GENERATION, ...args], {
        stdio: 'inherit',
        timeout: 1000 * (seconds + SPARE_SECONDS),
      });
      if (signal) console.log(`FAIL ${name} [${engine}]: ended by ${signal}`);
      if (status !== 0) process.exitCode = 1;
    }
  }
}
