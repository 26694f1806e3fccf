'use strict';
// Finds the addon: beside the package in a checkout, a tarball or a git install, and in a package for
// each platform in a release.
const manifest = require('../package.json');
const { failure } = require('./errors');

const HOST = `${process.platform}-${process.arch}`;
const BUILT_HERE = '../gpurs-node.node';

/** Only a release lists any; scripts/stage-release.js adds them. On Linux there is one for each libc. */
function platformPackages() {
  const { optionalDependencies = {} } = /** @type {{ optionalDependencies?: object }} */ (manifest);
  return Object.keys(optionalDependencies).filter((name) => name.startsWith(`@gpurs-node/${HOST}`));
}

/**
 * Each `require` has its name written out, because bundlers and file tracers leave out what a computed name loads.
 * They stand inside the `try`, which tells esbuild that they may be absent.
 * @param {string} place
 * @param {string[]} refusals Takes the reason why an addon that is there does not load.
 * @returns {typeof import('./native') | undefined}
 */
function loadFrom(place, refusals) {
  try {
    if (place === BUILT_HERE) return require('../gpurs-node.node');
    if (place === '@gpurs-node/linux-x64-gnu') return require('@gpurs-node/linux-x64-gnu');
    if (place === '@gpurs-node/linux-x64-musl') return require('@gpurs-node/linux-x64-musl');
    if (place === '@gpurs-node/linux-arm64-gnu') return require('@gpurs-node/linux-arm64-gnu');
    if (place === '@gpurs-node/linux-arm64-musl') return require('@gpurs-node/linux-arm64-musl');
    if (place === '@gpurs-node/darwin-x64') return require('@gpurs-node/darwin-x64');
    if (place === '@gpurs-node/darwin-arm64') return require('@gpurs-node/darwin-arm64');
    if (place === '@gpurs-node/win32-x64-msvc') return require('@gpurs-node/win32-x64-msvc');
  } catch (error) {
    const { code, message } = /** @type {NodeJS.ErrnoException} */ (error);
    if (code !== 'MODULE_NOT_FOUND') refusals.push(message.split('\n')[0]);
  }
  return undefined;
}

/** @returns {typeof import('./native')} */
function load() {
  const packages = platformPackages();
  /** @type {string[]} */
  const refusals = [];
  for (const place of [BUILT_HERE, ...packages]) {
    const addon = loadFrom(place, refusals);
    if (addon) return addon;
  }
  const problem =
    refusals.length > 0
      ? `the gpurs-node addon could not be loaded on ${HOST} (${refusals.join('; ')}). It is damaged, or was built for another system`
      : `gpurs-node has no addon for ${HOST}${packages.length > 0 ? `: ${packages.join(' or ')} is not installed` : ''}`;
  const fix =
    packages.length > 0
      ? 'Run `npm install --include=optional` on this machine, and do not copy node_modules from another. If that fails, delete node_modules and package-lock.json first'
      : 'Run `npm run build` in a checkout of gpurs-node, with Rust 1.95 or later, and install that checkout';
  throw failure('GPURS_DEVICE', `${problem}. ${fix}.`);
}

module.exports = load();
