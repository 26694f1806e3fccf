'use strict';
// Gives errors the user's file and line. The compiler knows only a function's text, and writes `at <origin:offset>`.
const { existsSync, readFileSync } = require('node:fs');
const { SourceMap, findSourceMap } = require('node:module');
const { fileURLToPath } = require('node:url');
const { scriptOf } = require('./inspector');

/** @typedef {(origin: number) => Function | undefined} Origins */

/** What src/compiler/ir/site.rs writes: a place in a function, its line, a caret, and the marker. */
const PLACE = /( {2}in .*?), line \d+, column \d+:\n.*\n *\^\n {2}at <(\d+):(\d+)>/g;
const CONTEXT = 60;

/** @param {string} url */
const pathOf = (url) => (url.startsWith('file:') ? fileURLToPath(url) : url);

/**
 * @param {import('./inspector').Script} script
 * @returns {import('node:module').SourceMap | undefined}
 */
function sourceMapOf({ url, sourceMapUrl }) {
  // Jest and Vitest compile files themselves, so Node has not seen their maps.
  const inline = /^data:.*?base64,(.*)/.exec(sourceMapUrl);
  return findSourceMap(url) ?? (inline ? new SourceMap(JSON.parse(atob(inline[1]))) : undefined);
}

/**
 * Lines and columns count from 0. With a source map, `text` is the line as the user wrote it.
 * @param {Function} fn
 * @param {number} offset In its text.
 * @returns {{ file: string, line: number, column: number, text?: string } | null}
 */
function locate(fn, offset) {
  const script = scriptOf(fn);
  if (!script?.url) return null;
  // V8 gives the place of the parameters, so the text starts at or before that.
  const linesBefore = script.source.split('\n', script.line);
  const parameters = linesBefore.reduce((length, line) => length + line.length + 1, script.column);
  const start = script.source.lastIndexOf(Function.prototype.toString.call(fn), parameters);
  if (start < 0) return null;
  const lines = script.source.slice(0, start + offset).split('\n');
  const [line, column] = [lines.length - 1, lines[lines.length - 1].length];

  const map = sourceMapOf(script);
  const entry = /** @type {import('node:module').SourceMapping | undefined} */ (map?.findEntry(line, column));
  if (!map || entry?.originalSource === undefined) return { file: pathOf(script.url), line, column };
  const file = pathOf(new URL(entry.originalSource, new URL(script.url, 'file:///')).href);
  const embedded = map.payload.sourcesContent?.[map.payload.sources.indexOf(entry.originalSource)];
  const content = embedded ?? (existsSync(file) ? readFileSync(file, 'utf8') : undefined);
  return {
    file,
    line: entry.originalLine,
    column: entry.originalColumn,
    text: content?.split(/\r?\n/)[entry.originalLine],
  };
}

/**
 * @param {string} message
 * @param {Origins} [origins]
 */
function withPlaces(message, origins) {
  return message.replace(PLACE, (whole, heading, origin, offset) => {
    const [fn, own] = [origins?.(Number(origin)), whole.slice(0, whole.lastIndexOf('\n'))];
    let place = null;
    try {
      place = fn ? locate(fn, Number(offset)) : null;
    } catch {
      // A broken source map must not hide the error itself.
    }
    if (!place) return own;
    const { file, line, column, text } = place;
    const at = `\n  at ${file}:${line + 1}:${column + 1}`;
    if (text === undefined) return own + at;
    const left = text
      .slice(Math.max(column - CONTEXT, 0), column)
      .trimStart()
      .replaceAll('\t', ' ');
    const excerpt = `    ${left}${text.slice(column, column + CONTEXT)}\n    ${' '.repeat(left.length)}^`;
    return `${heading}, line ${line + 1}, column ${column + 1}:\n${excerpt}${at}`;
  });
}

module.exports = { withPlaces };
