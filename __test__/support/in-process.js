'use strict';
const { runNode } = require('./projects');

/**
 * Runs `program` in a new process, and gives its exit code, its stderr, and the JSON of what it returned.
 * It gets the library, `args`, and a function that turns an error into its text.
 */
async function inProcess(program, { args = [], env, flags = [], ulimit } = {}) {
  const script = `const attempt = (work) => {
      const text = (error) => error.code + ' ' + error.message;
      try { const value = work(); return value instanceof Promise ? value.catch(text) : value; } catch (error) { return text(error); }
    };
    const lib = require(${JSON.stringify(require.resolve('../..'))});
    Promise.resolve((${program})({ ...lib, attempt }, ...${JSON.stringify(args)})).then((value) => console.log(JSON.stringify(value ?? null)));`;
  const { status, stdout, stderr } = await runNode([...flags, '-e', script], {
    env: { DISPLAY: undefined, ...env },
    ulimit,
  });
  return { code: status, stderr, value: JSON.parse(stdout || 'null') };
}

module.exports = { inProcess };
