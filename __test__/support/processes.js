'use strict';
const { execFile } = require('node:child_process');

/**
 * Runs `program` in a new process, and gives its exit code, its stderr, and the JSON of what it returned.
 * It gets the library, `args`, and a function that turns an error into its text.
 */
function inProcess(program, { args = [], env, flags = [], shell = '' } = {}) {
  const script = `const attempt = (work) => {
      const text = (error) => error.code + ' ' + error.message;
      try { const value = work(); return value instanceof Promise ? value.catch(text) : value; } catch (error) { return text(error); }
    };
    const lib = require(${JSON.stringify(require.resolve('../..'))});
    Promise.resolve((${program})({ ...lib, attempt }, ...${JSON.stringify(args)})).then((value) => console.log(JSON.stringify(value ?? null)));`;
  const command = ['-c', `${shell}\nexec "$@"`, 'sh', process.execPath, ...flags, '-e', script];
  const options = { env: { ...process.env, DISPLAY: undefined, GPURS_DEVICE: undefined, ...env } };
  return new Promise((resolve) => {
    const done = (error, stdout, stderr) =>
      resolve({ code: error?.signal ?? error?.code ?? 0, stderr, value: JSON.parse(stdout || 'null') });
    if (shell) execFile('sh', command, options, done);
    else execFile(process.execPath, command.slice(4), options, done);
  });
}

/** With `turns` at 1e12 it takes for ever, in a loop that is proved finite. */
function spin(turns) {
  let state = this.thread.x;
  for (let turn = 0; turn < turns; turn++) state = (Math.imul(state, 1664525) + 1) >> 1;
  return state & 255;
}

/** Long on each engine: llvmpipe ends a cell's loops early, and so gets many cells. */
const endless = (engine) => (engine === 'gl' ? { output: [2048, 2048], turns: 60000 } : { output: [4], turns: 1e12 });

module.exports = { endless, inProcess, spin };
