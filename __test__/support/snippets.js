'use strict';
// The JavaScript in the manual.
const fs = require('node:fs');
const { format } = require('node:util');

/** The ```js blocks of a Markdown file, each with the line on which its code starts. */
function snippetsOf(file) {
  const text = fs.readFileSync(file, 'utf8');
  return Array.from(text.matchAll(/^ *```(?:js|javascript)\r?\n(.*?)^ *```/gms), ({ 1: code, index }) => ({
    code,
    line: text.slice(0, index).split('\n').length + 1,
  }));
}

/**
 * A whole program that may use `await`, and that fails unless each `console.log(x); // value` is reached
 * and prints its value. In a value, `...` stands for any text, and all white space is alike.
 */
function checkedProgram(code) {
  const promised = [];
  const body = code.replace(/console\.log\((.*)\); \/\/ (.*)/g, (_, args, value) => {
    return `checkLog(${promised.push(value.trim()) - 1})(${args});`;
  });
  // The body starts on the first line, so that errors have the snippet's line numbers.
  return `const checkLog = require(${JSON.stringify(__filename)}).logChecker(${JSON.stringify(promised)}); \
let hasEnded = false; (async () => { ${body}
})().then(() => (hasEnded = true));
process.on('exit', (status) => status || require('node:assert').ok(hasEnded, 'the snippet never reached its end'));`;
}

function logChecker(promised) {
  const unreached = new Set(promised.keys());
  const fail = (message) => {
    console.error(message);
    process.exitCode = 1;
  };
  const squeeze = (text) => text.replace(/\s+/g, ' ').trim();
  process.on('exit', () => unreached.forEach((index) => fail(`never printed: ${promised[index]}`)));
  return (index) =>
    (...args) => {
      unreached.delete(index);
      const printed = squeeze(format(...args));
      const parts = squeeze(promised[index]).split('...');
      const pattern = parts.map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('.*');
      // Not thrown, since the snippet might catch it.
      if (!new RegExp(`^${pattern}$`).test(printed)) fail(`printed: ${printed}\npromised: ${promised[index]}`);
    };
}

module.exports = { checkedProgram, logChecker, snippetsOf };
