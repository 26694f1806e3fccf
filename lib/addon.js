'use strict';
// Finds the addon: beside the package in a checkout, a tarball or a git install, and in a package for
// each platform in a release.
const fs = require('node:fs');
const path = require('node:path');
const manifest = require('../package.json');
const { failure } = require('./errors');

const HOST = `${process.platform}-${process.arch}`;
const BUILT_HERE = path.join(__dirname, '..', 'gpurs-node.node');

/** Only a release lists any; scripts/stage-release.js adds them. On Linux there is one for each libc. */
function platformPackages() {
  const { name, optionalDependencies = {} } = /** @type {{ name: string, optionalDependencies?: object }} */ (manifest);
  return Object.keys(optionalDependencies).filter((dependency) => `${dependency}-`.startsWith(`${name}-${HOST}-`));
}

/** @returns {typeof import('./native')} */
function load() {
  const packages = platformPackages();
  const refusals = [];
  for (const candidate of fs.existsSync(BUILT_HERE) ? [BUILT_HERE] : packages) {
    try {
      return require(candidate);
    } catch (error) {
      const { code, message } = /** @type {NodeJS.ErrnoException} */ (error);
      if (code !== 'MODULE_NOT_FOUND') refusals.push(message.split('\n')[0]);
    }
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
