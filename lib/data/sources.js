'use strict';
// The many ways in which gpu.js lets functions be given, brought to one form each.
const addon = require('../addon');
const { badArgument, describe, inThisRealm } = require('../errors');

/**
 * @typedef {{ name: string | null, source: string, argumentTypes: any[], returnType: string | null }} AddedFunction
 * @typedef {{ name: string, source: string }} NamedSource
 */

const NAME = /^\s*(?:function\s+)?(?!function\b)([\p{ID_Continue}$]+)\s*\(/u;

/** @param {string} source An open comment runs to the end, so that no text is searched twice. */
const withoutComments = (source) => source.replace(/\/\*[^]*?(?:\*\/|$)|\/\/.*/g, ' ');

/** @type {WeakMap<Function, { source: string, scope: Map<string, unknown> }>} Those of a stored kernel. */
const standIns = new WeakMap();
/** @type {WeakMap<object, Function>} The function that each added one came from, for the names around it. */
const originals = new WeakMap();

const addStandIn = standIns.set.bind(standIns);
const standInOf = standIns.get.bind(standIns);

/** @param {object} added */
const originalOf = (added) => originals.get(added) ?? null;

/**
 * @template {object} T
 * @param {T} added
 * @param {any} definition What it was made from.
 */
function withOriginal(added, definition) {
  const original = typeof definition === 'function' ? definition : originals.get(definition);
  if (original) originals.set(added, original);
  return added;
}

/** @param {Function} fn */
function isBuiltIn(fn) {
  return /^[^{]*\{\s*\[native code\]\s*\}$/.test(Function.prototype.toString.call(fn));
}

/**
 * @param {unknown} source
 * @param {string} what
 */
function textOf(source, what) {
  if (typeof source === 'function') {
    if (isBuiltIn(source)) throw badArgument(`${what} is a bound or built-in function, which has no source to compile`);
    return standInOf(source)?.source ?? Function.prototype.toString.call(source);
  }
  if (typeof source === 'string') return source;
  throw badArgument(`${what} is not a function or the source of one, but ${describe(source)}`);
}

/** @param {string} source */
function nameIn(source) {
  return NAME.exec(withoutComments(source))?.[1] ?? null;
}

/**
 * Native functions are GLSL for GL, and JavaScript for the CPU. GLSL has neither of these.
 * @param {string} source
 */
function isJavaScript(source) {
  return /\bfunction\b|=>/.test(withoutComments(source));
}

/**
 * @param {string} kernel
 * @param {{ functions?: { name: string | null, source: string }[], subKernels?: NamedSource[] | null,
 *   nativeFunctions?: NamedSource[], injectedNative?: string | null }} [parts]
 */
function sourcesOf(kernel, { functions = [], subKernels, nativeFunctions = [], injectedNative } = {}) {
  const injected = injectedNative ?? '';
  return {
    kernel: { name: 'kernel', source: kernel },
    functions: [...functions, ...nativeFunctions.filter(({ source }) => isJavaScript(source))].map((added) =>
      withOriginal({ name: added.name ?? '', source: added.source }, added),
    ),
    subKernels: subKernels ?? [],
    prelude: isJavaScript(injected) ? injected : '',
    natives: nativeFunctions.filter(({ source }) => !isJavaScript(source)),
    injected: isJavaScript(injected) ? '' : injected,
  };
}

/**
 * What a function may use, or with `isPrelude` some declarations.
 * @param {string} source
 */
function mentionsOf(source, isPrelude = false) {
  return inThisRealm(() => addon.mentionsOf({ name: 'kernel', source }, isPrelude));
}

/** @param {string} source */
function parametersOf(source) {
  return mentionsOf(source).parameters;
}

/**
 * Declared types by position, from a list or from an object keyed by name.
 * @param {any} types
 * @param {() => string[]} names
 * @returns {any[]}
 */
function typesByPosition(types, names) {
  if (types == null || Array.isArray(types)) return types ?? [];
  const known = names();
  // A minifier renames parameters, but not the keys.
  return known.some((name) => Object.hasOwn(types, name)) ? known.map((name) => types[name]) : Object.values(types);
}

/**
 * @param {any} definition A function, its source, `{ source, settings }` or the result of this function.
 * @param {any} [settings]
 * @returns {AddedFunction}
 */
function toAddedFunction(definition, settings) {
  if (typeof definition === 'object' && definition?.source)
    return withOriginal(
      toAddedFunction(definition.source, { ...definition, ...definition.settings, ...settings }),
      definition,
    );
  const source = textOf(definition, 'an added function');
  const added = {
    name: settings?.name || nameIn(source) || (typeof definition === 'function' && definition.name) || null,
    source,
    argumentTypes: typesByPosition(settings?.argumentTypes, () => parametersOf(source).names),
    returnType: settings?.returnType ?? null,
  };
  return withOriginal(added, definition);
}

/**
 * @param {any} functions A list, or an object keyed by name.
 * @param {string} setting
 * @returns {any[]}
 */
function listOf(functions, setting) {
  if (functions == null || Array.isArray(functions)) return functions ?? [];
  if (typeof functions !== 'object')
    throw badArgument(`the setting \`${setting}\` is ${describe(functions)}, not a list of functions`);
  return Object.entries(functions).map(([name, entry]) =>
    typeof entry === 'object' ? { name, ...entry } : { name, source: entry },
  );
}

/**
 * @param {unknown} name
 * @param {unknown} source
 * @param {object} [settings]
 * @returns {NamedSource}
 */
function toNativeFunction(name, source, settings) {
  if (typeof name !== 'string') throw badArgument(`the name of a native function is ${describe(name)}, not a string`);
  return { ...settings, name, source: textOf(source, `the native function \`${name}\``) };
}

/**
 * The first argument of `createKernelMap`.
 * @param {any} functions
 */
function toSubKernels(functions) {
  if (typeof functions !== 'object' || functions === null)
    throw badArgument(`the kernel map is ${describe(functions)}, not an object or an array of functions`);
  return Object.entries(functions).map(([key, definition]) => {
    const source = textOf(definition, `\`${key}\` of the kernel map`);
    const property = Array.isArray(functions) ? Number(key) : key;
    return withOriginal({ name: nameIn(source) || definition.name || key, source, property }, definition);
  });
}

module.exports = {
  addStandIn,
  isBuiltIn,
  isJavaScript,
  listOf,
  mentionsOf,
  nameIn,
  originalOf,
  parametersOf,
  sourcesOf,
  standInOf,
  textOf,
  toAddedFunction,
  toNativeFunction,
  toSubKernels,
  typesByPosition,
  withOriginal,
};
