'use strict';
const path = require('node:path');
const { failure } = require('./errors');

/** @returns {typeof import('./native')} */
function load() {
  const file = path.join(__dirname, '..', 'gpurs-node.node');
  try {
    return require(file);
  } catch (error) {
    const reason = /** @type {Error} */ (error).message.split('\n')[0];
    throw failure(
      'GPURS_DEVICE',
      `the gpurs-node addon could not be loaded (${reason}). Build it with \`npm run build\`.`,
    );
  }
}

module.exports = load();
