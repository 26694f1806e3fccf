'use strict';
// One function's text, and the values of the names around it.
const addon = require('../addon');
const { scopesOf, scriptOf } = require('../inspector');
const { isBuiltIn, standInOf } = require('./sources');
const { GLOBALS, isModule, isRecord } = require('./values');

/** A read takes 0.2 ms, and to look through the script for assignments about a hundred times that. */
const READS_BEFORE_SEARCH = 100;

/** Node's own globals that are written in JavaScript, and so do not look built in. */
const NODE_GLOBALS = /^(global|fetch|structuredClone|queueMicrotask|(set|clear)(Immediate|Interval|Timeout))$/;

/** A minifier renames the helpers that `syntax/toolchains.rs` stands in for. The compiler must not find those. */
const HELPER_TEXT = /Symbol\.iterator|["']name["'],\s*\{\s*value|\)\s*\|\|\s*[\w$]+\(\);?\s*\}$/;

let lastOrigin = 0;

/** @param {unknown} value */
function isToolHelper(value) {
  const text = typeof value === 'function' && value.length === 2 ? Function.prototype.toString.call(value) : '';
  return !text.startsWith('class') && HELPER_TEXT.test(text);
}

/**
 * Whether it is a function, a class, or a module or an object that is used only for those.
 * @param {any} value
 * @param {Set<string>} mentioned
 */
function isCode(value, mentioned) {
  if (typeof value === 'function' || isModule(value)) return true;
  const used = isRecord(value)
    ? Object.entries(Object.getOwnPropertyDescriptors(value)).filter(([name]) => mentioned.has(name))
    : [];
  return used.length > 0 && used.every(([, field]) => typeof field.value === 'function');
}

/**
 * @param {import('../inspector').Scope[]} scopes
 * @param {string} name
 */
function scopeWith(scopes, name) {
  const isOwnGlobal = (/** @type {object} */ global) => {
    const { enumerable, value } = Object.getOwnPropertyDescriptor(global, name) ?? {};
    return (
      enumerable &&
      value !== undefined &&
      !NODE_GLOBALS.test(name) &&
      !(typeof value === 'function' && isBuiltIn(value))
    );
  };
  return scopes.find(({ description, object }) =>
    description === 'Global' ? isOwnGlobal(object) : Object.hasOwn(object, name),
  );
}

class Unit {
  /** The number by which errors name it. */
  origin;
  /** @type {Map<string, unknown> | null} */
  #values = null;
  /** @type {string[]} Those whose variables are read again at each call. */
  #liveNames = [];
  #reads = 0;
  #names;

  /**
   * @param {string} name
   * @param {string} source
   * @param {Function | null} fn Source text has none.
   * @param {import('../native').Mentions | null} mentions Null if it does not parse.
   * @param {(name: string) => boolean} isTaken For the names that mean something else, whatever is around it.
   */
  constructor(name, source, fn, mentions, isTaken) {
    this.name = name;
    this.source = source;
    this.fn = fn;
    this.mentions = mentions;
    this.origin = fn ? (lastOrigin = (lastOrigin % 2 ** 30) + 1) : 0;
    this.#names = (mentions?.outer ?? [])
      .filter((outer) => !outer.includes('super') || /^[\w$]+$/.test(outer))
      .filter((outer) => !isTaken(outer));
  }

  /** Whether any name has to be looked for. */
  get hasOuterNames() {
    return this.#names.some((name) => !GLOBALS.has(name) && name !== this.mentions?.ownName);
  }

  get isLive() {
    return this.#liveNames.length > 0;
  }

  /**
   * The names that can be found, with their values as they are now.
   * @param {Set<string>} mentioned The properties that the kernel may read.
   */
  values(mentioned) {
    const stored = this.fn && standInOf(this.fn)?.scope;
    if (stored) return stored;
    if (this.#values === null) {
      const found = this.#read(this.hasOuterNames ? this.#names : []);
      this.#values = new Map([...found].filter(([, value]) => !isToolHelper(value)));
      this.#liveNames = [...found].filter(([, value]) => !isCode(value, mentioned)).map(([name]) => name);
    } else if (this.isLive) {
      for (const [name, value] of this.#read(this.#liveNames)) this.#values.set(name, value);
      if (++this.#reads === READS_BEFORE_SEARCH) this.#forgetUnassigned(this.#values);
    }
    return this.#values;
  }

  /** Those that it has, and that `values` could not find. */
  missingNames(/** @type {Map<string, unknown>} */ values) {
    return this.#names.filter((name) => !values.has(name) && name !== this.mentions?.ownName);
  }

  /** @param {string[]} names */
  #read(names) {
    const scopes = (this.fn && names.length > 0 && scopesOf(this.fn)) || [];
    const found = names.map((name) => /** @type {const} */ ([name, scopeWith(scopes, name)]));
    const isShadowing = (/** @type {string} */ name, /** @type {string} */ kind) =>
      kind !== 'Global' || !GLOBALS.has(name);
    return new Map(
      found.flatMap(([name, scope]) =>
        scope && isShadowing(name, scope.description) ? [[name, scope.object[name]]] : [],
      ),
    );
  }

  /**
   * A variable that nothing in its script assigns keeps its value, so it need not be read again.
   * @param {Map<string, unknown>} values
   */
  #forgetUnassigned(values) {
    const fn = /** @type {Function} */ (this.fn);
    const [scopes, steady] = [scopesOf(fn) ?? [], new Set(addon.steadyNames(scriptOf(fn)?.source ?? ''))];
    // Other scripts can assign what is global, and a variable that is still `undefined` may be about to get its first value.
    const isSteady = (/** @type {string} */ name) =>
      steady.has(name) &&
      values.get(name) !== undefined &&
      /^(Closure|Block|Module)/.test(scopeWith(scopes, name)?.description ?? '');
    this.#liveNames = this.#liveNames.filter((name) => !isSteady(name));
  }
}

module.exports = { Unit };
