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
  static arm(): Device;
  static list(): DeviceInfo[];
  info(): DeviceInfo;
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

export class Module {
  constructor(sources: Sources);
  static glslSignature(source: string, name: string): { result: string; types: string[]; names: string[] } | null;
  parameters(): { names: string[]; required: number; takesMore: boolean };
  reachable(): string[];
}

export function encodePng(pixels: ArrayBufferView, width: number, height: number): Buffer;

export function createSlot(owner: object): number;
export function releaseSlot(id: number): void;
export function sweepSlots(): void;
export function readSlot(id: number, into: ArrayBufferView): void;
export function clearSlot(id: number, like: number): void;

export interface Settings {
  doublePrecision: boolean;
  graphical: boolean;
  roundColorsDown: boolean;
  loopCap?: number;
  constants: string[];
  fallback: boolean;
}

export interface Layout {
  id: number;
  widths: number[];
}

export interface Uniform {
  name: string;
  isInteger: boolean;
  width: number;
  values: number[];
}

export class Program {
  constructor(module: Module, device: Device, settings: Settings);
  layout(call: Float64Array): Layout;
  runner(): (call: Float64Array, layout: number, ...memory: (ArrayBufferView | number)[]) => boolean | string;
  compile(call: Float64Array): void;
  explain(call: Float64Array): { device: DeviceInfo; ir: string; code: string; gathers: string[] };
  setUniforms(uniforms: Uniform[]): void;
  destroy(): void;
}
