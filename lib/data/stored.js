'use strict';
// Kernels as JSON and as exported code. Both hold source and settings, never IR, so that every
// later release can open them. docs/api.md describes the format.
const { badArgument, describe } = require('../errors');
const { Input, toDimensions } = require('./input');
const { isPlainObject } = require('./kinds');
const { VECTORS } = require('./shapes');
const { listOf } = require('./sources');
const { makeStandIn } = require('./stand-ins');
const { GraphReader, GraphWriter, pairsOf } = require('./stored-graph');
const { Encoder, checkStorable, checkValue, decode } = require('./stored-values');
const { describeStructure } = require('./structure');
const { Texture, contentsOf } = require('./texture');
const { isRecord, needsStructure } = require('./values');

/**
 * @typedef {object} Storable A kernel, with what it does not show in its fields.
 * @property {any} kernel
 * @property {string[] | null} declaredArgumentTypes
 * @property {import('../native').Uniform[]} uniforms
 * @property {import('./reach').Reach} reach
 * @property {() => string[]} usedConstants
 * @property {string | undefined} mode
 */

const FORMAT = 'gpurs-node';
const VERSION = 4;
// A kernel gets the lowest version that has all its settings, so that as many releases as possible can read it.
const SINCE_VERSION_2 = /** @type {const} */ (['format', 'reduce', 'checkBounds', 'timeout']);
const SINCE_VERSION_3 = /** @type {const} */ (['flat', 'colorDepth']);
const SINCE_VERSION_4 = /** @type {const} */ (['reduceAxis']);
/** These are stored only where they matter, in any version. A release that does not know them passes over them. */
const OPTIONAL_SETTINGS = /** @type {const} */ (['fallback', 'debug', 'fastMath', 'uniforms', 'staysSynchronous']);
/** Exported code finds a loaded library under this symbol, since `new Function` has no `require`. */
const LIBRARY_KEY = 'gpurs-node';

const STORED_SETTINGS = /** @type {const} */ ([
  ...['output', 'pipeline', 'immutable', 'graphical', 'precision', 'loopMaxIterations', 'randomSeed', 'asyncMode'],
  ...['constants', 'constantTypes', 'returnType', 'dynamicOutput', 'dynamicArguments', 'strictIntegers', 'tactic'],
  ...['optimizeFloatMemory', 'useLegacyEncoder', 'fixIntegerDivisionAccuracy', 'subKernels', 'injectedNative'],
]);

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
  const { constants, loopMaxIterations, randomSeed, timeout } = settings;
  return {
    ...settings,
    ...entries({ loopMaxIterations, randomSeed, timeout }),
    constants: constants ? entries(constants) : null,
  };
}

/**
 * The kernel's own constants, and those that it reads from a prototype or a getter of a class.
 * @param {Storable} storable
 * @returns {[string, unknown][]}
 */
function constantsOf({ kernel, usedConstants }) {
  const names = new Set([...Object.keys(kernel.constants ?? {}), ...usedConstants()]);
  return Array.from(names, (name) => /** @type {[string, unknown]} */ ([name, kernel.constants[name]])).filter(
    ([, value]) => value !== undefined,
  );
}

/**
 * A texture whose cells are arrays is stored as nested arrays, and this type makes a kernel read those alike.
 * @param {any} kernel
 * @param {[string, unknown][]} constants
 */
function constantTypesOf({ constantTypes }, constants) {
  const added = constants.flatMap(([name, value]) => {
    const shape = value instanceof Texture ? contentsOf(value, `the constant \`${name}\``).shape : null;
    if (shape?.cells !== VECTORS) return [];
    return [[name, `Array${shape.extents.length - 1}D(${shape.extents.at(-1)})`]];
  });
  return added.length > 0 ? { ...constantTypes, ...Object.fromEntries(added) } : constantTypes;
}

/**
 * The used constants that are stored with the outer names. Strings, and what `dev` mode could always store, are not.
 * @param {Storable} storable
 * @returns {[string, unknown][]}
 */
function structuredConstants({ kernel, usedConstants, reach, mode }) {
  const hasClass = (/** @type {any} */ value) =>
    typeof value === 'function' ||
    (Array.isArray(value) ? value.some(hasClass) : isRecord(value) && !isPlainObject(value));
  const isStructured = (/** @type {unknown} */ value) =>
    typeof value === 'function' ||
    (typeof value === 'object' && needsStructure(value) && (mode !== 'dev' || hasClass(value)));
  const names = mode === 'dev' ? usedConstants().filter((name) => reach.constants.includes(name)) : usedConstants();
  return names
    .map((name) => /** @type {[string, unknown]} */ ([name, kernel.constants[name]]))
    .filter(([, value]) => isStructured(value));
}

/**
 * All that the kernel uses from outside its text, or null if there is nothing.
 * @param {Storable} storable
 * @param {Encoder} encoder
 */
function outerOf(storable, encoder) {
  const { reach } = storable;
  // Describing them finds all the code, and so which fields are used.
  const roots = () =>
    structuredConstants(storable).map(([text, value]) => ({
      position: 0,
      value,
      path: { root: /** @type {const} */ ('constant'), text, depth: 0 },
    }));
  describeStructure(reach, roots);
  for (;;) {
    const [mentioned, writer] = [reach.properties.size, new GraphWriter(reach, encoder)];
    const scope = writer.scope(reach.kernel);
    const functions = Array.from(reach.added, ([name, unit]) => [name, writer.scope(unit)]).filter(
      ([, own]) => own.length > 0,
    );
    const constants = structuredConstants(storable).map(([name, value]) => [name, writer.value(value, name, null)]);
    const entries = writer.finish();
    // An object that is stored whole may bring more code.
    if (reach.properties.size > mentioned) continue;
    return scope.length + functions.length + constants.length > 0 ? { scope, functions, constants, entries } : null;
  }
}

/** @param {Storable} storable */
function toJSON(storable) {
  const { kernel, declaredArgumentTypes, uniforms, mode } = storable;
  const encoder = new Encoder();
  const outer = outerOf(storable, encoder);
  const usedConstants = storable.usedConstants();
  const constants = constantsOf(storable).filter(([name]) => !outer?.constants.some(([own]) => own === name));
  checkStorable(constants);

  const isSet = (/** @type {string} */ name) => kernel[name] && !(name === 'colorDepth' && kernel[name] === 8);
  const [ofVersion2, ofVersion3, ofVersion4] = [SINCE_VERSION_2, SINCE_VERSION_3, SINCE_VERSION_4].map((names) =>
    names.filter(isSet),
  );
  const settings = Object.fromEntries(
    [...STORED_SETTINGS, ...ofVersion2, ...ofVersion3, ...ofVersion4].map((name) => [name, kernel[name]]),
  );
  if (typeof settings.format === 'function') settings.format = settings.format.name;
  Object.assign(settings, {
    output: toDimensions(kernel.output),
    constants: null,
    constantTypes: constantTypesOf(kernel, constants),
    argumentTypes: declaredArgumentTypes,
    functions: kernel.functions,
    nativeFunctions: kernel.nativeFunctions.map((/** @type {any} */ { name, source }) => ({ name, source })),
  });
  // Where these two are missing, the `GPU` that opens the kernel decides.
  if (kernel.fallback === false || kernel.gpu?.fallback === false) settings.fallback = kernel.fallback;
  if (mode === 'async' && !kernel.asyncMode) settings.staysSynchronous = true;
  if (kernel.debug) settings.debug = true;
  if (kernel.fastMath) settings.fastMath = true;
  if (uniforms.length > 0)
    settings.uniforms = uniforms.map((uniform) => ({ ...uniform, values: encoder.encode(uniform.values) }));

  const encodeSetting = (/** @type {unknown} */ value) => (value === undefined ? value : encoder.encode(value));
  const stored = JSON.parse(JSON.stringify(convertSettings(settings, encodeSetting)));
  if (kernel.constants) {
    const keepsObjects = (/** @type {string} */ name) => mode === 'dev' && usedConstants.includes(name);
    stored.constants = Object.fromEntries(
      constants.map(([name, value]) => [name, encoder.encode(value, keepsObjects(name))]),
    );
  }
  if (outer) return { format: FORMAT, version: 4, source: kernel.source, settings: stored, outer };
  const version =
    ofVersion4.length > 0 ? 4 : ofVersion3.length > 0 || encoder.needsVersion3 ? 3 : ofVersion2.length > 0 ? 2 : 1;
  return { format: FORMAT, version, source: kernel.source, settings: stored };
}

/**
 * @param {any} uniforms
 * @returns {import('../native').Uniform[]}
 */
function decodeUniforms(uniforms) {
  const decodeOne = (/** @type {any} */ stored) => {
    const { name, isInteger, width, values } = { ...stored, values: decode(stored?.values) };
    const hasNumbers = Array.isArray(values) && values.every((value) => typeof value === 'number');
    const hasName = typeof name === 'string' && !name.includes('\0');
    if (!hasName || !hasNumbers || ![1, 2, 3, 4].includes(width) || values.length === 0 || values.length % width !== 0)
      throw badArgument('the setting `uniforms` in the kernel JSON is damaged');
    return { name, isInteger: Boolean(isInteger), width, values };
  };
  return [uniforms ?? []].flat().map(decodeOne);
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
  if (![1, 2, 3, VERSION].includes(json.version))
    throw badArgument(
      `the kernel JSON has format version ${describe(json.version)}, and this release reads up to ${VERSION}. Upgrade gpurs-node`,
    );
  const names = [...STORED_SETTINGS, ...SINCE_VERSION_2, ...SINCE_VERSION_3, ...SINCE_VERSION_4, ...OPTIONAL_SETTINGS];
  const stored = [...names, 'argumentTypes', 'functions', 'nativeFunctions'].map((name) => [
    name,
    json.settings?.[name],
  ]);
  const settings = convertSettings(checkedSettings(Object.fromEntries(stored)), decode);
  return json.version < 4 || json.outer == null ? { source: json.source, settings } : withOuter(json, settings);
}

/**
 * Gives the kernel and its added functions their outer names back.
 * @param {any} json
 * @param {Record<string, any>} settings
 */
function withOuter({ source, outer }, settings) {
  checkValue(outer, 'the outer names');
  const reader = new GraphReader(outer.entries);
  const standIn = (/** @type {unknown} */ text, /** @type {unknown} */ scope) =>
    typeof text === 'string' ? makeStandIn(text, reader.scope(scope), '') : text;
  const scopes = new Map(pairsOf(outer.functions));
  const linked = (/** @type {any} */ list) =>
    Array.isArray(list)
      ? list.map((added) =>
          scopes.has(added?.name) ? { ...added, source: standIn(added.source, scopes.get(added.name)) } : added,
        )
      : list;
  const constants = { ...settings.constants, ...Object.fromEntries(reader.scope(outer.constants)) };
  return {
    source: standIn(source, outer.scope),
    settings: {
      ...settings,
      constants: settings.constants && constants,
      functions: linked(settings.functions),
      subKernels: linked(settings.subKernels),
    },
  };
}

/**
 * @param {object} json
 * @param {Record<string, any> | null} [overrides] Functions and constants add to the stored ones.
 */
function fromJSON(json, overrides) {
  const { source, settings: opened } = open(json);
  const { uniforms, staysSynchronous, ...settings } = opened;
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
  return {
    source,
    settings: { ...settings, ...given, ...merged },
    uniforms: decodeUniforms(uniforms),
    staysSynchronous: Boolean(staysSynchronous),
  };
}

/**
 * The source of a function that takes `{ context, canvas, constants }` and returns the kernel.
 * @param {Storable} storable
 */
function exportKernel(storable) {
  const { kernel, mode } = storable;
  // Through a string literal, so that nothing in the kernel's names or constants can become code.
  const literal = (/** @type {unknown} */ value) => `JSON.parse(${JSON.stringify(JSON.stringify(value))})`;
  // gpu.js documents that an exported kernel keeps its numbers, booleans and short vectors.
  const isFixed = (/** @type {[string, unknown]} */ [name, value]) =>
    typeof value !== 'object' || /^Array\([2-4]\)$/.test(kernel.constantTypes?.[name]);
  const fixed = constantsOf(storable)
    .filter(isFixed)
    .map(([name]) => name);
  return `function (settings) {
  const { GPU } = globalThis[Symbol.for('${LIBRARY_KEY}')] || require('gpurs-node');
  const { context, canvas } = settings || {};
  const constants = { ...settings?.constants };
  for (const name of ${literal(fixed)}) delete constants[name];
  return new GPU({ mode: ${JSON.stringify(mode)}, context, canvas }).createKernel(${literal(toJSON(storable))}, { constants });
}`;
}

module.exports = { LIBRARY_KEY, exportKernel, fromJSON, toJSON };
