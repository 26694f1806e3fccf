'use strict';
// gpu.js ignores a setting that it does not know, and programs rely on that. But one that is nearly
// a known one is a slip, and would change the result in silence.
const { badArgument, describe, warnOnce } = require('../errors');

/**
 * The fewest insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`.
 * @param {string} a
 * @param {string} b
 */
function editDistance(a, b) {
  // `costs[i][j]` is for the first `i` letters of `a` and the first `j` of `b`.
  const costs = Array.from({ length: a.length + 1 }, (_, i) => Array.from({ length: b.length + 1 }, (_, j) => i + j));
  for (let i = 1; i <= a.length; i++) {
    for (let j = 1; j <= b.length; j++) {
      const replaced = costs[i - 1][j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1);
      const swapped =
        a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] && i > 1 && j > 1 ? costs[i - 2][j - 2] + 1 : Infinity;
      costs[i][j] = Math.min(replaced, swapped, costs[i - 1][j] + 1, costs[i][j - 1] + 1);
    }
  }
  return costs[a.length][b.length];
}

/**
 * @param {string} name
 * @param {string[]} known
 */
function warnIfMisspelt(name, known) {
  if (known.includes(name)) return;
  // Short names are all within two edits of something.
  const mostEdits = name.length <= 5 ? 1 : 2;
  const distanceTo = (/** @type {string} */ other) =>
    Math.abs(other.length - name.length) > mostEdits ? Infinity : editDistance(name.toLowerCase(), other.toLowerCase());
  const [nearest] = known
    .filter((other) => distanceTo(other) <= mostEdits)
    .sort((a, b) => distanceTo(a) - distanceTo(b));
  if (nearest) warnOnce(`the setting \`${name}\` is not known, and has no effect. Did you mean \`${nearest}\`?`);
}

/**
 * @param {unknown} settings
 * @param {string[]} [known] With these, it warns of each setting that is nearly one of them.
 */
function checkedSettings(settings, known) {
  if (settings != null && typeof settings !== 'object')
    throw badArgument(`the settings are ${describe(settings)}, not an object`);
  if (known) for (const name of Object.keys(settings ?? {})) warnIfMisspelt(name, known);
  return /** @type {Record<string, any>} */ (settings ?? {});
}

module.exports = { checkedSettings, warnIfMisspelt };
