// The addon, as src/napi defines it.

export interface DeviceInfo {
  kind: 'hardware' | 'software' | 'cpu';
  name: string;
  reason?: string;
  hasDoubles: boolean;
  limits: Record<string, number>;
}

export class Device {
  static open(setting?: string | number): Device;
  static interpreter(): Device;
  static portable(): Device;
  static arm(): Device;
  static list(): DeviceInfo[];
  info(): DeviceInfo;
  pooledBytes(): number;
}

export interface NamedSource {
  name: string;
  source: string;
}

export interface Sources {
  kernel: string;
  functions: NamedSource[];
  subKernels: NamedSource[];
  prelude: string;
  natives: NamedSource[];
  injected: string;
}

export interface Parameters {
  names: string[];
  required: number;
  takesMore: boolean;
}

export function parametersOf(sources: Sources): Parameters;
export function reachableFrom(sources: Sources): string[];
export function glslSignature(
  source: string,
  name: string,
): { result: string; types: string[]; names: string[] } | null;

export function encodePng(pixels: ArrayBufferView, width: number, height: number): Buffer;

export function createSlot(owner: object, group: number): number;
export function listOwners(group: number): object[];
export function usageOf(group: number): { programs: number; textures: number; textureBytes: number };
export function releaseSlot(id: number): void;
export function sweepSlots(): void;
export function readSlot(id: number, into: ArrayBufferView): void;
export function writeSlot(id: number, from: ArrayBufferView): void;
export function isAtHand(id: number): boolean;
export function clearSlot(id: number, like: number): void;

export interface Settings {
  doublePrecision: boolean;
  format: string;
  reduce?: string;
  checkBounds: boolean;
  graphical: boolean;
  roundColorsDown: boolean;
  loopCap?: number;
  constants: string[];
  fallback: boolean;
}

export interface Layout {
  id: number;
  widths: number[];
  written: number[];
}

export interface Uniform {
  name: string;
  isInteger: boolean;
  width: number;
  values: number[];
}

export function createProgram(id: number, sources: Sources, device: Device, settings: Settings): Parameters;
export function layout(id: number, call: Float64Array): Layout;
export function compile(id: number, call: Float64Array): void;
export function explain(
  id: number,
  call: Float64Array,
): { device: DeviceInfo; ir: string; code: string; gathers: string[] };
export function setUniforms(id: number, uniforms: Uniform[]): void;
export function createRunner(
  isWorker: boolean,
): (
  id: number,
  call: Float64Array,
  layout: number,
  timeout: number,
  ...memory: (ArrayBufferView | number)[]
) => boolean | string;

export interface PlanSettings {
  memory: number[];
  stages: { program: number; uniforms: Uniform[]; timeout: number }[];
  wanted: number[];
  timeout: number;
  threads: boolean;
}

export class Job {
  static run(items: Float64Array, steps: Float64Array, settings: PlanSettings, onEnd: () => void): Job;
  static read(slot: number, into: ArrayBufferView, onEnd: () => void): Job;
  stop(): void;
  finish(): { written: number[]; sizes: number[]; fallback?: string };
  take(index: number, slot: number): void;
}

export function endJobs(): void;
