'use strict';
const { FunctionBuilder, FunctionNode } = require('./lib/function-builder');
const { CPUKernel, WebAssemblyKernel } = require('./lib/cpu-kernels');
const { GLKernel, HeadlessGLKernel, WebGL2Kernel, WebGLKernel } = require('./lib/gl-kernels');
const { GPU } = require('./lib/gpu');
const { Input, input } = require('./lib/input');
const { Kernel } = require('./lib/kernel');
const { LIBRARY_KEY } = require('./lib/stored');
const { Texture } = require('./lib/texture');
const { alias, utils } = require('./lib/utils');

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
