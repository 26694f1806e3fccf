'use strict';
// Kernels as JSON and as exported code. Both hold source and settings, never IR, so that every
// later release can open them. docs/api.md describes the format.
const { TYPED_ARRAYS, typedArrayClass } = require('./arrays');
const { badArgument, describe, failure } = require('./errors');
const { listOf } = require('./functions');
const { isImage, toRgba } = require('./images');
const { Input } = require('./input');
const { Texture, imageOf } = require('./texture');

const FORMAT = 'gpurs-node';
const VERSION = 2;
/** A kernel that has none of these is stored as version 1, which more releases can read. */
const SINCE_VERSION_2 = /** @type {const} */ (['format', 'reduce', 'checkBounds', 'timeout']);
const MAX_NESTING = 256;
/** Exported code finds a loaded library under this symbol, since `new Function` has no `require`. */
const LIBRARY_KEY = 'gpurs-node';

const STORED_SETTINGS = /** @type {const} */ ([
  ...['output', 'pipeline', 'immutable', 'graphical', 'precision', 'loopMaxIterations', 'randomSeed', 'asyncMode'],
  ...['constants', 'constantTypes', 'returnType', 'dynamicOutput', 'dynamicArguments', 'strictIntegers', 'tactic'],
  ...['optimizeFloatMemory', 'useLegacyEncoder', 'fixIntegerDivisionAccuracy', 'subKernels', 'injectedNative'],
]);

/**
 * What JSON would lose becomes an object with a `$type`.
 * @param {any} value
 * @returns {any}
 */
function encode(value) {
  const Type = typedArrayClass(value);
  if (typeof value === 'number' && (!Number.isFinite(value) || Object.is(value, -0)))
    return { $type: 'Number', value: value === 0 ? '-0' : String(value) };
  if (typeof value !== 'object' || value === null)
    return typeof value === 'function' || typeof value === 'bigint' ? null : value;
  if (Type) return { $type: Type.name, value: Array.from(value, encode) };
  if (Array.isArray(value)) return Array.from(value, encode);
  if (value instanceof Texture) return encode(value.shape.isPixels ? imageOf(value) : value.toArray());
  if (value instanceof Input) return { $type: 'Input', value: encode(value.value), size: Array.from(value.size) };
  if (isImage(value)) {
    const { width, height, data } = toRgba(value, 'an image among the constants');
    return { width, height, data: encode(data) };
  }
  // A kernel cannot read any other object, and it may well be cyclic.
  return null;
}

/**
 * @param {any} value
 * @returns {any}
 */
function decode(value) {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return value;
  if (Array.isArray(value)) return value.map(decode);
  if (value.$type === undefined) return isImage(value) ? { ...value, data: decode(value.data) } : value;
  const [Type, contents] = [TYPED_ARRAYS.get(value.$type), decode(value.value)];
  if (value.$type === 'Number' && (contents === '-0' || String(Number(contents)) === String(contents)))
    return Number(contents);
  if (value.$type === 'Input') return new Input(contents, value.size);
  if (!Type || !Array.isArray(contents) || contents.some((item) => typeof item !== 'number'))
    throw badArgument(`the kernel JSON has a damaged value of type ${describe(value.$type)}`);
  return /** @type {any} */ (Type).from(contents);
}

/**
 * Refuses what would make JavaScript itself throw, in any code that walks a value or converts it.
 * @param {any} value
 * @param {string} what
 */
function checkValue(value, what, depth = 1) {
  if (typeof value !== 'object' || value === null) return;
  if (ArrayBuffer.isView(value) || value instanceof Input || value instanceof Texture) return;
  if (depth > MAX_NESTING)
    throw failure('GPURS_LIMIT', `${what} in the kernel JSON is nested too deeply; the limit is ${MAX_NESTING} levels`);
  if (Object.hasOwn(value, 'toString') && typeof value.toString !== 'function')
    throw badArgument(`${what} in the kernel JSON is damaged: it holds an object with a field \`toString\``);
  for (const item of Array.isArray(value) ? value : Object.values(value)) checkValue(item, what, depth + 1);
}

/**
 * Their meaning is checked later, as for any kernel: one that was stored with a bad setting must open, to be mended.
 * @param {Record<string, any>} settings
 */
function checkedSettings(settings) {
  const { constants, constantTypes, ...others } = settings;
  if (constants != null && typeof constants !== 'object')
    throw badArgument(`the setting \`constants\` in the kernel JSON is ${describe(constants)}, not an object`);
  for (const [name, value] of Object.entries(others)) checkValue(value, `the setting \`${name}\``);
  // A constant may have any name, `toString` too.
  for (const [name, value] of [constants, constantTypes].flatMap((byName) => Object.entries(byName ?? {})))
    checkValue(value, `the constant \`${name}\``);
  return settings;
}

/**
 * @param {Record<string, any>} settings
 * @param {(value: any) => any} convert
 * @returns {Record<string, any>}
 */
function convertSettings(settings, convert) {
  const entries = (/** @type {object} */ object) =>
    Object.fromEntries(Object.entries(object).map(([name, value]) => [name, convert(value)]));
  const { constants, loopMaxIterations, randomSeed } = settings;
  return {
    ...settings,
    ...entries({ loopMaxIterations, randomSeed }),
    constants: constants ? entries(constants) : null,
  };
}

/** @param {import('./kernel').Kernel} kernel */
function toJSON(kernel) {
  const { functions, nativeFunctions, declaredArgumentTypes: argumentTypes } = kernel;
  const newer = SINCE_VERSION_2.filter((name) => kernel[name]);
  const settings = Object.fromEntries([...STORED_SETTINGS, ...newer].map((name) => [name, kernel[name]]));
  if (typeof settings.format === 'function') settings.format = settings.format.name;
  const natives = nativeFunctions.map(({ name, source }) => ({ name, source }));
  const encoded = convertSettings({ ...settings, argumentTypes, functions, nativeFunctions: natives }, encode);
  return {
    format: FORMAT,
    version: newer.length > 0 ? VERSION : 1,
    source: kernel.source,
    settings: JSON.parse(JSON.stringify(encoded)),
  };
}

/**
 * gpu.js stores each function's source beside its syntax tree. It stores little else.
 * @param {any} json
 */
function fromGpuJs({ settings, functionNodes }) {
  const nodes = functionNodes.map((/** @type {any} */ node) => node?.settings);
  const root = nodes.find((/** @type {any} */ node) => node?.isRootKernel);
  if (typeof root?.source !== 'string')
    throw badArgument("this gpu.js JSON does not hold the kernel's source. Store the kernel again with gpurs-node");
  if (nodes.some((/** @type {any} */ node) => node?.isSubKernel)) {
    throw badArgument(
      "gpu.js's JSON of a kernel map does not say which result each function fills. Store the kernel again with gpurs-node",
    );
  }
  /** @type {(value: any) => any} JSON turns a typed array into an object of indices. */
  const restore = (value) => {
    if (
      typeof value !== 'object' ||
      value === null ||
      ArrayBuffer.isView(value) ||
      value instanceof Input ||
      value instanceof Texture
    )
      return value;
    if (Array.isArray(value)) return value.map(restore);
    if (value.value && value.size) return new Input(restore(value.value), restore(value.size));
    return '0' in value ? Object.values(value) : value;
  };
  const functions = nodes
    .filter((/** @type {any} */ node) => node !== root && typeof node?.source === 'string')
    .map((/** @type {any} */ { name, source, argumentTypes, returnType }) => ({
      name,
      source,
      argumentTypes,
      returnType,
    }));
  // Only the use of `this.color` shows that a kernel was graphical.
  const graphical = [root, ...functions].some(({ source }) => /\bthis\s*\.\s*color\s*\(/.test(source));
  const { output, pipeline, argumentsTypes: argumentTypes, constants } = settings ?? {};
  const { loopMaxIterations, constantTypes } = root;
  const stored = { output, pipeline, argumentTypes, constants, constantTypes, loopMaxIterations, graphical, functions };
  return {
    source: root.source,
    settings: { ...convertSettings(checkedSettings(stored), restore), output: restore(output) },
  };
}

/**
 * @param {any} json
 * @returns {{ source: unknown, settings: Record<string, any> }}
 */
function open(json) {
  if (json.format !== FORMAT) {
    if (Array.isArray(json.functionNodes)) return fromGpuJs(json);
    throw badArgument(`source parameter not a function, its source or a kernel's JSON, but ${describe(json)}`);
  }
  if (json.version !== 1 && json.version !== VERSION)
    throw badArgument(
      `the kernel JSON has format version ${describe(json.version)}, and this release reads up to ${VERSION}. Upgrade gpurs-node`,
    );
  const stored = [...STORED_SETTINGS, ...SINCE_VERSION_2, 'argumentTypes', 'functions', 'nativeFunctions'].map(
    (name) => [name, json.settings?.[name]],
  );
  return { source: json.source, settings: convertSettings(checkedSettings(Object.fromEntries(stored)), decode) };
}

/**
 * @param {object} json
 * @param {Record<string, any> | null} [overrides] Functions and constants add to the stored ones.
 */
function fromJSON(json, overrides) {
  const { source, settings } = open(json);
  const given = Object.fromEntries(Object.entries(overrides ?? {}).filter(([, value]) => value != null));
  // The kernel's own functions come last, and so win over a GPU's of the same name.
  const both = (/** @type {string} */ name) => [...listOf(given[name], name), ...listOf(settings[name], name)];
  const merged = {
    constants: given.constants || settings.constants ? { ...settings.constants, ...given.constants } : null,
    // An empty function defines nothing, and a kernel would refuse it in the form that it is stored in.
    functions: both('functions').filter((added) => added?.source !== ''),
    nativeFunctions: both('nativeFunctions'),
    injectedNative: settings.injectedNative ?? given.injectedNative,
  };
  return { source, settings: { ...settings, ...given, ...merged } };
}

/**
 * The source of a function that takes `{ context, canvas, constants }` and returns the kernel.
 * @param {import('./kernel').Kernel} kernel
 */
function exportKernel(kernel) {
  const mode = kernel.gpu?.mode ?? /** @type {any} */ (kernel.constructor).mode;
  // Through a string literal, so that nothing in the kernel's names or constants can become code.
  const literal = (/** @type {unknown} */ value) => `JSON.parse(${JSON.stringify(JSON.stringify(value))})`;
  // gpu.js documents that an exported kernel keeps its numbers, booleans and short vectors.
  const isFixed = (/** @type {[string, unknown]} */ [name, value]) =>
    typeof value !== 'object' || /^Array\([2-4]\)$/.test(kernel.constantTypes?.[name]);
  const fixed = Object.entries(kernel.constants ?? {})
    .filter(isFixed)
    .map(([name]) => name);
  return `function (settings) {
  const { GPU } = globalThis[Symbol.for('${LIBRARY_KEY}')] || require('gpurs-node');
  const { context, canvas } = settings || {};
  const constants = { ...settings?.constants };
  for (const name of ${literal(fixed)}) delete constants[name];
  return new GPU({ mode: ${JSON.stringify(mode)}, context, canvas }).createKernel(${literal(toJSON(kernel))}, { constants });
}`;
}

module.exports = { LIBRARY_KEY, exportKernel, fromJSON, toJSON };
