// The addon, as src/napi defines it.

export interface DeviceInfo {
  kind: 'hardware' | 'software' | 'cpu';
  name: string;
  id?: string;
  reason?: string;
  hasDoubles: boolean;
  limits: Record<string, number>;
}

export class Device {
  static open(setting?: string | number): Device;
  static interpreter(): Device;
  static forTarget(name: string, cacheBytes?: number): Device;
  static list(): Pick<DeviceInfo, 'kind' | 'name' | 'id'>[];
  quirks(): string[];
  info(): DeviceInfo;
  pooledBytes(): number;
}

export interface NamedSource {
  name: string;
  source: string;
  origin?: number;
  scope?: [string, number][];
}

export interface Node {
  kind:
    | 'undefined'
    | 'null'
    | 'input'
    | 'numbers'
    | 'booleans'
    | 'text'
    | 'object'
    | 'getter'
    | 'list'
    | 'reference'
    | 'either'
    | 'builtin'
    | 'added'
    | 'unusable';
  label: string;
  isInRows: boolean;
  isOuter: boolean;
  links: number[];
  name?: string;
  fields?: [string, number][];
  setters?: [string, number][];
  isWhole?: boolean;
}

export interface Surroundings {
  nodes: Node[];
  replaced: [number, number][];
  extraInputs: number;
  functions: NamedSource[];
  texts: string[];
}

export interface Sources {
  kernel: NamedSource;
  functions: NamedSource[];
  subKernels: NamedSource[];
  prelude: string;
  natives: NamedSource[];
  injected: string;
  surroundings?: Surroundings;
}

export interface Parameters {
  names: string[];
  required: number;
  takesMore: boolean;
}

export interface Mentions {
  parameters: Parameters;
  ownName?: string;
  outer: string[];
  exports: string[];
  constants: string[];
  properties: string[];
  indexed: string[];
  callees: string[];
  copiesFields: boolean;
  makesObjects: boolean;
  compares: boolean;
  repaired?: string;
}

export interface Printed {
  token: number;
  number: number;
  text?: string;
  children: Printed[];
}

export function mentionsOf(source: NamedSource, isPrelude: boolean): Mentions;
export function steadyNames(script: string): string[];
export function takeLog(id: number): { lines: Printed[]; hasMore: boolean }[];
export function glslSignature(
  source: string,
  name: string,
): { result: string; types: string[]; names: string[] } | null;

export function encodePng(pixels: ArrayBufferView, width: number, height: number, depth: number): Buffer;

export function createSlot(owner: object, group: number, isBrief: boolean): number;
export function listOwners(group: number): object[];
export function memoryUsageOf(group: number): { programs: number; textures: number; textureBytes: number };
export function releaseSlot(id: number): void;
export function collectSlots(): void;
export function readSlot(id: number, into: ArrayBufferView): void;
export function writeSlot(id: number, from: ArrayBufferView, device?: Device): void;
export function moveSlot(id: number, from: number, device: Device): void;
export function overlaySlot(id: number, base: number, start: number, patch: number, patchStart: number): void;
export function storeChanges(
  array: ArrayBufferView,
  format: string,
  before: number,
  after: number,
  first: number,
): void;
export function slotEquals(id: number, array: ArrayBufferView): boolean;
export function hashOf(array: ArrayBufferView): number;
export function addressOf(array: ArrayBufferView): number;
export function isAtHand(id: number): boolean;
export function clearSlot(id: number, like: number): void;

export interface Settings {
  doublePrecision: boolean;
  format: string;
  reduce?: string;
  reduceAxis?: number;
  checkBounds: boolean;
  fastMath: boolean;
  graphical: boolean;
  colorDepth: number;
  roundColorsDown: boolean;
  loopCap?: number;
  constants: string[];
  fallback: boolean;
}

export interface Layout {
  number: number;
  outputs: { part: number; field?: string; width?: number }[];
  written: number[];
}

export interface Uniform {
  name: string;
  isInteger: boolean;
  width: number;
  values: number[];
}

export function createProgram(id: number, sources: Sources, device: Device, settings: Settings): void;
export function layout(id: number, signature: Float64Array): Layout;
export function compile(id: number, signature: Float64Array): void;
export function explain(
  id: number,
  signature: Float64Array,
): { device: DeviceInfo; ir: string; code: string; gathers: string[] };
export function setUniforms(id: number, uniforms: Uniform[]): void;
export function createRunner(): (words: Float64Array, ...arrays: ArrayBufferView[]) => undefined | false | string;
export function repeatArea(): ArrayBuffer | null;
export function prepareRepeat(id: number, signature: Float64Array, sizes: number[], isWorker: boolean): boolean;
export function createRepeater(): () => void;

export interface PlanSettings {
  stages: { program: number; uniforms: Uniform[]; timeout: number }[];
  fields: string[];
  timeout: number;
  threads: boolean;
  memo?: number;
}

export function createBlock(slot: number, name: string, device: Device, mayFallBack: boolean): void;
export function createMemo(slot: number): void;
export function groupsOfLastRun(slot: number): { kernels: number[][]; tile?: number[]; reason: string }[] | null;
export function takeProfile(goesOn: boolean): { copying: number; compiling: number; readingBack: number };

export interface Ending {
  pieces: {
    field?: string;
    width?: number;
    format?: string;
    length?: number;
    number?: number;
    slot?: number;
    owner?: object;
  }[][];
  fallback?: string;
}

export function runPlan(
  words: Float64Array,
  settings: PlanSettings,
  arrays: ArrayBufferView[],
  resultCount: number,
  group: number,
  isWorker: boolean,
): Ending;

export class Job {
  static run(words: Float64Array, settings: PlanSettings, results: ArrayBufferView[], onEnd: () => void): Job;
  static read(slot: number, into: ArrayBufferView, onEnd: () => void): Job;
  stop(): void;
  finish(group: number): Ending;
}

export function endJobs(): void;
