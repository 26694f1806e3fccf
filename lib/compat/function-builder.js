'use strict';
// The call graph of a kernel's functions, as the compiler sees it.
const { badArgument } = require('../errors');
const { mentionsOf, parametersOf, toAddedFunction } = require('../data/sources');

class FunctionNode {
  /**
   * @param {unknown} source
   * @param {Record<string, any>} [settings]
   */
  constructor(source, settings = {}) {
    const added = toAddedFunction(source, settings);
    this.isRootKernel = Boolean(settings.isRootKernel);
    this.isSubKernel = Boolean(settings.isSubKernel);
    this.name = this.isRootKernel ? 'kernel' : added.name;
    this.source = added.source;
    this.argumentTypes = added.argumentTypes;
    this.returnType = added.returnType;
  }

  get argumentNames() {
    return [...parametersOf(this.source).names];
  }

  toString() {
    return this.source;
  }
}

class FunctionBuilder {
  /** @param {any} kernel */
  static fromKernel(kernel) {
    const nodesOf = (/** @type {any[] | null} */ list, isSubKernel = false) =>
      (list ?? []).map((part) => new FunctionNode(part, { isSubKernel }));
    return new FunctionBuilder({
      kernel,
      rootNode: new FunctionNode(kernel.source, { isRootKernel: true }),
      functionNodes: nodesOf(kernel.functions),
      subKernelNodes: nodesOf(kernel.subKernels, true),
      nativeFunctions: kernel.nativeFunctions,
    });
  }

  /** @type {Record<string, FunctionNode>} */
  functionMap = Object.create(null);

  /**
   * @param {{ kernel?: unknown, rootNode?: FunctionNode, functionNodes?: FunctionNode[],
   *   subKernelNodes?: FunctionNode[], nativeFunctions?: import('../data/sources').NamedSource[] }} [settings]
   */
  constructor({ kernel, rootNode, functionNodes = [], subKernelNodes = [], nativeFunctions } = {}) {
    this.kernel = kernel;
    this.rootNode = rootNode;
    this.nativeFunctions = nativeFunctions ?? [];
    if (rootNode) this.functionMap.kernel = rootNode;
    for (const node of [...functionNodes, ...subKernelNodes]) this.addFunctionNode(node);
  }

  /** @param {any[]} args A function and its settings, after a name as in gpu.js 1.x or without one. */
  addFunction(...args) {
    const isNamed = typeof args[1] === 'function' || typeof args[1] === 'string';
    this.addFunctionNode(isNamed ? new FunctionNode(args[1], { name: args[0] }) : new FunctionNode(args[0], args[1]));
    return this;
  }

  /** @param {FunctionNode} node */
  addFunctionNode(node) {
    if (!node?.name) throw badArgument('functionNode.name needs set');
    this.functionMap[node.name] = node;
    if (node.isRootKernel) this.rootNode = node;
  }

  /**
   * Adds to `names` the function and all that it calls, directly or not. The function comes first.
   * @param {string[]} [names]
   */
  traceFunctionCalls(name = 'kernel', names = []) {
    const found = new Set();
    const visit = (/** @type {string} */ callee) => {
      if (found.has(callee) || this.#sourceOf(callee) === undefined) return;
      found.add(callee);
      if (this.functionMap[callee]) mentionsOf(this.functionMap[callee].source).callees.forEach(visit);
    };
    visit(name);
    names.push(...[...found].filter((each) => !names.includes(each)));
    return names;
  }

  /** @param {string} name */
  #sourceOf(name) {
    return (this.nativeFunctions.findLast((native) => native.name === name) ?? this.functionMap[name])?.source;
  }

  /** @param {string[]} names */
  getPrototypesFromFunctionNames(names) {
    return names.flatMap((name) => this.#sourceOf(name) ?? []);
  }

  /** @param {string[]} names */
  getStringFromFunctionNames(names) {
    return this.getPrototypesFromFunctionNames(names).join('\n');
  }

  /**
   * The source of a function after that of all it calls. With no name, that of every function.
   * @param {string} [name]
   */
  getString(name) {
    return this.getStringFromFunctionNames(
      name ? this.traceFunctionCalls(name).reverse() : Object.keys(this.functionMap),
    );
  }

  /** @param {string} [name] */
  getPrototypeString(name) {
    return this.getString(name);
  }
}

module.exports = { FunctionBuilder, FunctionNode };
