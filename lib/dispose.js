'use strict';
// Jest's realms may lack the symbols that Node adds to its own.

const DISPOSE = Symbol.dispose ?? Symbol.for('nodejs.dispose');
const ASYNC_DISPOSE = Symbol.asyncDispose ?? Symbol.for('nodejs.asyncDispose');

module.exports = { ASYNC_DISPOSE, DISPOSE };
