'use strict';
const { FunctionBuilder, FunctionNode } = require('./lib/compat/function-builder');
const { GLKernel, HeadlessGLKernel, WebGL2Kernel, WebGLKernel } = require('./lib/compat/gl-kernels');
const { GPU } = require('./lib/compat/gpu');
const { CPUKernel, Kernel, WebAssemblyKernel } = require('./lib/compat/kernels');
const { alias, utils } = require('./lib/compat/utils');
const { Input, input } = require('./lib/data/input');
const { LIBRARY_KEY } = require('./lib/data/stored');
const { Texture } = require('./lib/data/texture');

// One compiler serves every engine, so gpu.js's node for each back end is the same class.
const CPUFunctionNode = FunctionNode;
const WebAssemblyFunctionNode = FunctionNode;
const WebGLFunctionNode = FunctionNode;
const WebGL2FunctionNode = FunctionNode;

// A literal of plain names, so that Node can offer them to `import`.
module.exports = {
  alias,
  CPUFunctionNode,
  CPUKernel,
  FunctionBuilder,
  FunctionNode,
  GLKernel,
  GPU,
  HeadlessGLKernel,
  Input,
  input,
  Kernel,
  Texture,
  utils,
  WebAssemblyFunctionNode,
  WebAssemblyKernel,
  WebGL2FunctionNode,
  WebGL2Kernel,
  WebGLFunctionNode,
  WebGLKernel,
};

Object.defineProperty(globalThis, Symbol.for(LIBRARY_KEY), { value: module.exports, configurable: true });
