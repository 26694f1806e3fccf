'use strict';
// What only V8's inspector can tell about a function: the variables around it, and where it was written.
// The session is in this thread and answers at once. It opens no port.
const vm = require('node:vm');

/**
 * @typedef {{ description: string, object: Record<string, any> }} Scope
 * @typedef {{ url: string, source: string, line: number, column: number, sourceMapUrl: string }} Script The line and
 *   the column are the function's, from 0.
 */

const GROUP = 'gpurs-node';

/** Hands values to the inspector and back, since its protocol has only ids for them. */
const courier = { value: /** @type {any} */ (undefined) };

/** @type {{ session: import('node:inspector').Session, courierId: string } | null | undefined} Null where there is none. */
let connection;

/**
 * @param {import('node:inspector').Session} session
 * @param {string} method
 * @param {object} [params]
 * @returns {any}
 */
function post(session, method, params) {
  let answer;
  session.post(method, params, (error, result) => (answer = error ? undefined : result));
  if (answer === undefined) throw new Error(`the inspector gave no answer to ${method}`);
  return answer;
}

function connect() {
  // Under Jest, `globalThis` is not the one that the inspector evaluates in.
  const main = vm.runInThisContext('globalThis');
  try {
    const session = new (require('node:inspector').Session)();
    session.connect();
    main.gpursCourier = courier;
    return { session, courierId: post(session, 'Runtime.evaluate', { expression: 'gpursCourier' }).result.objectId };
  } catch {
    // Bun, Deno, `node --permission` and builds with no inspector each fail in a way of their own.
    return null;
  } finally {
    delete main.gpursCourier;
  }
}

/**
 * Lets `use` ask about one of a function's internal properties. Gives null if that cannot be had.
 * @template T
 * @param {Function} fn
 * @param {string} name
 * @param {(property: any, open: NonNullable<typeof connection>) => T} use
 */
function withInternal(fn, name, use) {
  if (connection === undefined) connection = connect();
  if (connection === null) return null;
  const { session, courierId } = connection;
  try {
    courier.value = fn;
    const handOver = {
      objectId: courierId,
      functionDeclaration: 'function () { return this.value; }',
      objectGroup: GROUP,
    };
    const { objectId } = post(session, 'Runtime.callFunctionOn', handOver).result;
    const { internalProperties = [] } = post(session, 'Runtime.getProperties', { objectId, ownProperties: true });
    const property = internalProperties.find((/** @type {any} */ each) => each.name === name);
    return property ? use(property.value, connection) : null;
  } catch {
    return null;
  } finally {
    courier.value = undefined;
    session.post('Runtime.releaseObjectGroup', { objectGroup: GROUP });
  }
}

/**
 * The variables around a function as they are now, innermost first. The last scope is the global one.
 * @param {Function} fn
 * @returns {Scope[] | null}
 */
function scopesOf(fn) {
  return withInternal(fn, '[[Scopes]]', ({ objectId }, { session, courierId }) => {
    const functionDeclaration = 'function (scopes) { this.value = scopes; }';
    post(session, 'Runtime.callFunctionOn', { objectId: courierId, functionDeclaration, arguments: [{ objectId }] });
    return Array.from(courier.value);
  });
}

/**
 * Only the debugger knows scripts, and to enable it for a moment takes many milliseconds.
 * @param {Function} fn
 * @returns {Script | null}
 */
function scriptOf(fn) {
  return withInternal(fn, '[[FunctionLocation]]', ({ value: { scriptId, lineNumber, columnNumber } }, { session }) => {
    let script = { url: '', sourceMapURL: '', startLine: 0, startColumn: 0 };
    const listener = (/** @type {any} */ { params }) => params.scriptId === scriptId && (script = params);
    session.on('Debugger.scriptParsed', listener);
    try {
      post(session, 'Debugger.enable');
      const source = post(session, 'Debugger.getScriptSource', { scriptId }).scriptSource;
      const line = lineNumber - script.startLine;
      const column = columnNumber - (line === 0 ? script.startColumn : 0);
      return { url: script.url, source, line, column, sourceMapUrl: script.sourceMapURL ?? '' };
    } finally {
      session.post('Debugger.disable');
      session.off('Debugger.scriptParsed', listener);
    }
  });
}

module.exports = { scopesOf, scriptOf };
