'use strict';
// gpu.js's classes of kernel for GL, with their uniforms.
const { glslSignature } = require('../addon');
const { Context, isWebGL, openContext } = require('../api/context');
const { OPEN_CONTEXT, runnerOf } = require('../api/kernel');
const { badArgument, failure } = require('../errors');
const { Kernel } = require('./kernels');

/** @type {Record<string, string>} gpu.js's names for GLSL's types. */
const TYPE_NAMES = {
  float: 'Number',
  int: 'Integer',
  bool: 'Boolean',
  vec2: 'Array(2)',
  vec3: 'Array(3)',
  vec4: 'Array(4)',
  mat2: 'Matrix(2)',
  mat3: 'Matrix(3)',
  mat4: 'Matrix(4)',
};

/** What follows `setUniform` in each setter's name: `1f`, `1fv`, `1i`, `1iv`, `2f` and so on. */
const UNIFORM_KINDS = [1, 2, 3, 4].flatMap((width) => ['f', 'fv', 'i', 'iv'].map((type) => `${width}${type}`));

/** @param {string} source */
function signatureOf(source) {
  const signature = glslSignature(String(source), '');
  if (!signature) throw failure('GPURS_COMPILE', 'GLSL function was not parsable');
  return signature;
}

/** The contract of `mode: 'gpu'`: float32, textures, and native GLSL with its uniforms. */
class GLKernel extends Kernel {
  static mode = 'gpu';

  static nativeFunctionArguments = (/** @type {string} */ source) => {
    const { names, types } = signatureOf(source);
    return { argumentNames: [...names], argumentTypes: Array.from(types, (type) => TYPE_NAMES[type]) };
  };

  static nativeFunctionReturnType = (/** @type {string} */ source) => TYPE_NAMES[signatureOf(source).result];

  /** @param {ConstructorParameters<typeof Kernel>} args */
  constructor(...args) {
    super(...args);
    for (const kind of UNIFORM_KINDS) Object.assign(this, { [`uniform${kind}Cache`]: Object.create(null) });
  }

  static {
    for (const kind of UNIFORM_KINDS) {
      /** @this {GLKernel} @param {string} name @param {any[]} args */
      const value = function (name, ...args) {
        this.#setUniform(kind, name, args);
      };
      Object.defineProperty(this.prototype, `setUniform${kind}`, { value, writable: true, configurable: true });
    }
  }

  /**
   * @param {string} kind
   * @param {string} name
   * @param {any[]} args
   */
  #setUniform(kind, name, args) {
    const width = Number(kind[0]);
    const values = Array.from(kind.endsWith('v') ? (args[0] ?? []) : args.slice(0, width), Number);
    if (typeof name !== 'string' || name.includes('\0') || values.length === 0 || values.length % width !== 0) {
      throw badArgument(`setUniform${kind} takes a name and ${width} number${width > 1 ? 's' : ''}`);
    }
    const cache = /** @type {any} */ (this)[`uniform${kind}Cache`];
    const runner = runnerOf(this);
    const held = runner.uniforms.find((uniform) => uniform.name === name);
    if (
      name in cache &&
      held?.values.length === values.length &&
      values.every((value, index) => Object.is(value, held.values[index]))
    )
      return;
    cache[name] = kind === '1f' || kind === '1i' ? values[0] : [...values];
    const others = runner.uniforms.filter((uniform) => uniform !== held);
    runner.uniforms = [...others, { name, isInteger: kind[1] === 'i', width, values }];
    // A context that was passed in sees the change too, unless it is real WebGL, which has no such program.
    if (!isWebGL(this.context))
      this.context?.[`uniform${kind}`]?.(this.context.getUniformLocation?.(this, name), ...args);
  }

  [OPEN_CONTEXT]() {
    const { isSupported, name } = /** @type {typeof GLKernel} */ (this.constructor);
    if (!isSupported) throw failure('GPURS_DEVICE', `${name} is not supported here`);
    return openContext('gl');
  }
}

/** A browser's kernel. It can be constructed, but not run. */
class WebGLKernel extends GLKernel {
  static get isSupported() {
    return false;
  }
}

class WebGL2Kernel extends WebGLKernel {}

class HeadlessGLKernel extends WebGLKernel {
  static get isSupported() {
    try {
      return Boolean(openContext('gl'));
    } catch {
      return false;
    }
  }

  static isContextMatch = (/** @type {unknown} */ context) =>
    context instanceof Context ? context.device.kind !== 'cpu' : isWebGL(context);
}

module.exports = { GLKernel, HeadlessGLKernel, WebGL2Kernel, WebGLKernel };
