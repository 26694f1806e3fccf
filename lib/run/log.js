'use strict';
// Prints what a kernel gave to `console.log`.
const addon = require('../addon');

const MOST_LINES = 100;
/** In the order of `Token` in src/compiler/ir/report.rs. */
const TOKENS = ['undefined', 'null', 'boolean', 'number', 'number', 'text', 'list', 'object', 'joined'];

/**
 * @param {import('../native').Printed} printed
 * @param {string[]} otherTexts The call's strings that its code does not have.
 * @returns {any}
 */
function valueOf({ token, number, text, children }, otherTexts) {
  const parts = Array.from(children, (child) => valueOf(child, otherTexts));
  switch (TOKENS[token]) {
    case 'null':
      return null;
    case 'boolean':
      return number !== 0;
    case 'number':
      return number;
    case 'text':
      return text ?? otherTexts[-1 - number];
    case 'list':
      return number > parts.length ? [...parts, `... ${number - parts.length} more`] : parts;
    case 'object':
      return Object.fromEntries(parts.flatMap((name, position) => (position % 2 ? [] : [[name, parts[position + 1]]])));
    case 'joined':
      return parts.map(String).join('');
  }
}

const warnOfMore = () =>
  console.warn(`gpurs-node: a call printed more than ${MOST_LINES} lines, and the others are left out`);

/** @param {import('./program').Program} program It must still be retained. */
function printLog(program) {
  if (!program.reach.logs) return;
  for (const { lines, hasMore } of addon.takeLog(program.id)) {
    for (const line of lines) console.log(...valueOf(line, program.otherTexts));
    if (hasMore) warnOfMore();
  }
}

/**
 * In `dev` mode the kernel is the user's own function, so the global is the only way to reach it.
 * @param {() => void} work
 */
function withLimitedLog(work) {
  const { log } = console;
  let lines = 0;
  console.log = (...values) => void (++lines <= MOST_LINES && log.apply(console, values));
  try {
    work();
  } finally {
    console.log = log;
    if (lines > MOST_LINES) warnOfMore();
  }
}

module.exports = { printLog, withLimitedLog };
