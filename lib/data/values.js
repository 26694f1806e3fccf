'use strict';
// What kind of thing a value is, for a kernel that gets it as an argument, a constant or an outer name.
const { elementOf, isArray } = require('./arrays');
const { MAX_RANK } = require('./flatten');
const { isImage } = require('./images');
const { Input } = require('./input');
const { isBuiltIn } = require('./sources');
const { Texture } = require('./texture');

const ARRAY_CLASSES = ['', 'Int8', 'Uint8', 'Uint8Clamped', 'Int16', 'Uint16', 'Int32', 'Uint32', 'Float32', 'Float64'];
const OWNERS = ['Math', 'Number', 'Atomics', 'console', ...ARRAY_CLASSES.map((kind) => `${kind}Array`)];
/** Those that the compiler has. */
const GLOBALS = new Set([...OWNERS, 'Boolean', 'isNaN', 'isFinite', 'Error', 'RangeError', 'TypeError']);

/** @type {Map<unknown, string> | undefined} */
let builtinPaths;

/**
 * `'Math.sin'` for `Math.sin`, under whatever name it has been found.
 * @param {unknown} value
 */
function builtinPathOf(value) {
  const global = /** @type {any} */ (globalThis);
  const membersOf = (/** @type {string} */ owner) =>
    Object.entries(Object.getOwnPropertyDescriptors(global[owner]))
      .filter(([, { value }]) => typeof value === 'function')
      .map(([name, { value }]) => /** @type {const} */ ([value, `${owner}.${name}`]));
  builtinPaths ??= new Map([
    ...OWNERS.flatMap(membersOf),
    ...Array.from(GLOBALS, (name) => /** @type {const} */ ([global[name], name])),
  ]);
  return builtinPaths.get(value);
}

/**
 * Whether it is data in one of the library's own forms.
 * @param {unknown} value
 */
function isOpaque(value) {
  return value instanceof Input || value instanceof Texture || isImage(Array.isArray(value) ? value[0] : value);
}

/**
 * Whether it is an object whose fields are all there is to it, unlike a `Map` or a `Date`.
 * @param {unknown} value
 * @returns {value is Record<string, any>}
 */
function isRecord(value) {
  if (typeof value !== 'object' || value === null || isArray(value) || isOpaque(value)) return false;
  return /^\[object (Object|Module)\]$/.test(Object.prototype.toString.call(value));
}

/** @param {any} value */
function isModule(value) {
  return isRecord(value) && (Reflect.get(value, Symbol.toStringTag) === 'Module' || Object.hasOwn(value, '__esModule'));
}

/**
 * The next object in which a property is looked for, unless that is `Object.prototype` or `Function.prototype`.
 * @param {object} object
 */
function prototypeOf(object) {
  const next = Object.getPrototypeOf(object);
  if (typeof next === 'function') return next.name === '' && isBuiltIn(next) ? null : next;
  return next === null || (Object.getPrototypeOf(next) === null && Object.hasOwn(next, 'isPrototypeOf')) ? null : next;
}

/**
 * Whether an array is equally long rows, of numbers alone or of booleans alone.
 * @param {ArrayLike<any>} array
 */
function isBox(array) {
  /** @type {number[]} */
  const extents = [];
  let first = /** @type {any} */ (array);
  for (; isArray(first) && extents.length <= MAX_RANK; first = first[0]) extents.push(first.length);
  const type = typeof first === 'boolean' ? 'boolean' : 'number';
  /** @type {(part: any, axis: number) => boolean} */
  const fits = (part, axis) => {
    if (!isArray(part) || part.length !== extents[axis]) return false;
    const isRow = axis === extents.length - 1;
    if (elementOf(part)) return type === 'number' && (isRow || part.length === 0);
    for (let index = 0; index < part.length; index++)
      if (isRow ? typeof part[index] !== type : !fits(part[index], axis + 1)) return false;
    return true;
  };
  return extents.length <= MAX_RANK && fits(array, 0);
}

/** To look at this many items is no slower than to call `includes`. */
const SHORT_ROW = 16;

/**
 * V8's `includes` knows at once that an array of numbers has no `true`, so this costs only a step for each row.
 * @param {any[]} row
 */
function rowHoldsBooleans(row) {
  const { includes } = Array.prototype;
  const { length } = row;
  if (length > SHORT_ROW) return includes.call(row, true) || includes.call(row, false);
  for (let index = 0; index < length; index++) if (typeof row[index] === 'boolean') return true;
  return false;
}

/**
 * @param {any[]} array
 * @param {number} depth
 * @returns {boolean}
 */
function holdsBooleans(array, depth) {
  if (typeof array[0] !== 'object') return rowHoldsBooleans(array);
  if (depth === MAX_RANK) return false;
  // The length is read once, since a getter may make the array longer each time it runs.
  const { length } = array;
  for (let index = 0; index < length; index++) {
    const inner = array[index];
    if (!Array.isArray(inner)) continue;
    if (typeof inner[0] === 'object' ? holdsBooleans(inner, depth + 1) : rowHoldsBooleans(inner)) return true;
  }
  return false;
}

/**
 * As `needsStructure`, but it judges an array by its first element.
 * @param {unknown} value
 */
function startsAsStructure(value) {
  if (typeof value !== 'object') return typeof value === 'string';
  if (!Array.isArray(value)) return !ArrayBuffer.isView(value) && isRecord(value);
  let first = /** @type {any} */ (value);
  for (let depth = 0; Array.isArray(first) && depth <= MAX_RANK; depth++)
    first = Array.prototype.find.call(first, (item) => item != null && item.length !== 0);
  return typeof first === 'string' || typeof first === 'function' || isRecord(first);
}

/**
 * Whether an argument or a constant is more than an operand can be. Ragged rows and `null` are not: they stay errors.
 * @param {unknown} value
 */
function needsStructure(value) {
  return startsAsStructure(value) || (Array.isArray(value) && holdsBooleans(value, 1) && !isBox(value));
}

module.exports = {
  GLOBALS,
  builtinPathOf,
  isBox,
  isModule,
  isOpaque,
  isRecord,
  needsStructure,
  prototypeOf,
  startsAsStructure,
};
