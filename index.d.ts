// The types of gpurs-node. They keep gpu.js's names, and need no DOM lib.

declare global {
  // As Node's own typings declare them.
  interface SymbolConstructor {
    readonly dispose: unique symbol;
    readonly asyncDispose: unique symbol;
  }
}

// Values

export type TypedArray =
  | Int8Array
  | Uint8Array
  | Uint8ClampedArray
  | Int16Array
  | Uint16Array
  | Int32Array
  | Uint32Array
  | Float32Array
  | Float64Array;

/** Top row first. `data` is bytes, a `Uint16Array`, or a `Float32Array` from 0 to 1. */
export interface IImage {
  width: number;
  height: number;
  data: ArrayLike<number>;
  /** 1 is grey, 2 grey and alpha, 3 RGB. The default is 4. */
  channels?: number;
}

/** Pixels, what sharp's `raw()` gives with its info, or a canvas. */
export type ImageSource =
  | IImage
  | { data: Uint8Array; info: { width: number; height: number; channels: number } }
  | { width: number; height: number; getContext(type: '2d'): unknown };

type Nested<T> = T | T[] | T[][] | T[][][];
type Vector = [number, number] | [number, number, number] | [number, number, number, number];

export interface Pixel {
  r: number;
  g: number;
  b: number;
  a: number;
}

export type TextureArrayOutput =
  Exclude<Nested<number>, number> | Nested<Float32Array> | Exclude<Nested<Vector>, Vector>;
export type KernelOutput = void | number | TextureArrayOutput | Texture;
/** Numbers, arrays and images. */
export type KernelVariable =
  boolean | Input | Nested<TypedArray> | number[][][][] | ImageSource | ImageSource[] | Texture<unknown> | KernelOutput;
/** What a call takes. An `object` is a record or an instance of a class, or an array of those, of strings or of booleans. */
type Argument = KernelVariable | string | null | object;
/** What an argument is inside a kernel. */
export type ThreadKernelVariable = boolean | Nested<number> | Nested<TypedArray> | Nested<Vector> | Pixel | Pixel[][];
export type ThreadFunctionResult = boolean | number | number[] | number[][] | Pixel;

export interface IKernelXYZ {
  x: number;
  y: number;
  z: number;
}

export type OutputDimensions = [number] | [number, number] | [number, number, number] | Int32Array;
export type TextureDimensions = [number, number];
/** `[width, height, depth]`, or `{ x, y, z }`, with as many axes as are needed. That of data may have a fourth. */
export type Size = readonly number[] | Int32Array | { x: number; y?: number; z?: number };

export type GPUTextureType = 'NumberTexture' | 'MemoryOptimizedNumberTexture' | `ArrayTexture(${number})`;
export type GPUVariableType =
  | 'Number'
  | 'Float'
  | 'Integer'
  | 'Boolean'
  | 'Array'
  | 'Input'
  | `Array${'' | '1D' | '2D' | '3D'}(${2 | 3 | 4})`
  | `Matrix(${2 | 3 | 4})`
  | 'ImageData'
  | 'HTMLCanvas'
  | 'HTMLImage'
  | 'HTMLImageArray'
  | GPUTextureType;
export type ITypesList = Record<string, GPUVariableType>;
export type IGPUArgumentTypes = ITypesList;
export type IKernelValueTypes = ITypesList;
export type IConstants = Record<string, KernelVariable>;
export interface IConstantsThis {
  [name: string]: ThreadKernelVariable;
}

export class Input {
  constructor(value: ArrayLike<number>, size: Size);
  value: ArrayLike<number>;
  size: number[];
  toArray(settings: { flat: true }): TypedArray;
  toArray(settings?: { flat?: boolean }): TextureArrayOutput;
}
export function input(value: ArrayLike<number>, size: Size): Input;
export type input = typeof input;

export interface IGPUTextureSettings {
  texture: unknown;
  size: number[];
  dimensions: number[];
  output: number[];
  context: unknown;
  kernel: Kernel;
  gpu?: GPU;
  type?: GPUTextureType;
}

/** The typed array at the bottom of nested ones. */
type Innermost<Contents> = Contents extends TypedArray
  ? Contents
  : Contents extends readonly (infer Inner)[]
    ? Innermost<Inner>
    : Numbers;

/** An array that stays on its device. `gpu.upload`, and kernels and pipelines with `pipeline: true`, make them. */
export class Texture<Contents = TextureArrayOutput> {
  protected constructor();
  readonly output: number[];
  readonly dimensions: number[];
  readonly type: GPUTextureType;
  /** Only a kernel's own result has one. */
  readonly kernel: Kernel;
  toArray(settings: { flat: true }): Innermost<Contents>;
  toArray(settings: { flat: false }): Nested<Innermost<Contents>>;
  toArray(): Contents;
  /** The same memory, with other axes. */
  reshape<const Shape extends Size>(shape: Shape): Texture<WithAxes<Innermost<Contents>, Shape>>;
  clone(): Texture<Contents>;
  clear(): void;
  delete(): void;
  [Symbol.dispose](): void;
}

// Functions

type Scattered = Int32Array | Uint32Array | Float32Array | Float64Array;

export interface IKernelFunctionThis<Constants = {}> {
  thread: IKernelXYZ;
  output: IKernelXYZ;
  constants: Constants;
  color(r: number, g?: number, b?: number, a?: number): void;
  color(channels: ArrayLike<number> | Pixel): void;
  atomicAdd(array: Scattered, index: number, value: number): void;
  atomicMin(array: Scattered, index: number, value: number): void;
  atomicMax(array: Scattered, index: number, value: number): void;
}

export interface KernelFunction<Args extends ThreadKernelVariable[] = ThreadKernelVariable[], Constants = {}> {
  (this: IKernelFunctionThis<Constants>, ...args: Args): KernelOutput | boolean;
}
export type ThreadFunction<Args extends ThreadKernelVariable[] = ThreadKernelVariable[], Constants = {}> = (
  this: IKernelFunctionThis<Constants>,
  ...args: Args
) => ThreadFunctionResult;
type AnyFunction = (this: any, ...args: any[]) => unknown;
/** A function that a kernel calls. It may take and return records too. */
type Helper<Args extends any[], Constants> = (this: IKernelFunctionThis<Constants>, ...args: Args) => unknown;

export interface IGPUFunctionSettings {
  argumentTypes?: ITypesList | string[];
  returnType?: GPUVariableType;
}
export interface IFunctionSettings {
  name?: string;
  argumentNames?: string[];
  argumentTypes?: string[] | Record<string, string>;
  returnType?: string | null;
  isRootKernel?: boolean;
  isSubKernel?: boolean;
  // Accepted for gpu.js programs, and ignored.
  debug?: boolean;
  argumentSizes?: number[];
  constants?: IConstants;
  constantTypes?: IKernelValueTypes;
  output?: number[];
  loopMaxIterations?: number;
  useLegacyEncoder?: boolean;
}
export type IFunctionNodeSettings = IFunctionSettings;
export interface IFunction {
  source: string | AnyFunction;
  settings: IFunctionSettings;
}
export interface IGPUFunction extends IFunctionSettings {
  source: string;
}
export type GPUFunction<Args extends any[] = any[], Constants = any> =
  Helper<Args, Constants> | IFunction | IGPUFunction | string;
export type FunctionList = Record<string, Function>;

export interface IGPUNativeFunction extends IGPUFunctionSettings {
  name: string;
  source: string;
}
export type INativeFunction = IGPUNativeFunction;
export type INativeFunctionList = Record<string, INativeFunction | string>;
export interface IArgumentTypes {
  argumentTypes: GPUVariableType[];
  argumentNames: string[];
}
export type IInternalNativeFunction = IGPUNativeFunction & Partial<IArgumentTypes>;

export type ISubKernelObject = Record<string, (...args: any[]) => ThreadFunctionResult>;
export type ISubKernelArray = Record<number, (...args: any[]) => ThreadFunctionResult>;
export interface ISubKernel {
  name?: string;
  source: string | AnyFunction;
  property: string | number;
  returnType?: string;
}
export interface ISubKernelsResults {
  [property: string]: KernelOutput;
}
export interface IMappedKernelResult {
  result?: KernelVariable;
  [property: string]: KernelVariable;
}

// Settings

export type GPUMode = 'gpu' | 'cpu' | 'dev' | 'async';
export type GPUInternalMode = 'headlessgl' | 'webasm' | 'webgl' | 'webgl2' | 'webgpu';
export type Precision = 'single' | 'double' | 'unsigned';
interface Formats {
  Int8Array: Int8Array;
  Uint8Array: Uint8Array;
  Uint8ClampedArray: Uint8ClampedArray;
  Int16Array: Int16Array;
  Uint16Array: Uint16Array;
  Int32Array: Int32Array;
  Uint32Array: Uint32Array;
  Float32Array: Numbers;
  Float64Array: Float64Array;
}
export type Format = keyof Formats;
export type Reduction = 'sum' | 'min' | 'max' | 'argmin' | 'argmax';
export type Axis = 'x' | 'y' | 'z';
/** An `AbortSignal`. */
export interface ISignal {
  readonly aborted: boolean;
  addEventListener(type: 'abort', listener: () => void): void;
}
export type Tactic = 'speed' | 'balanced' | 'precision';
export type ErrorCode =
  | 'GPURS_COMPILE'
  | 'GPURS_ARGUMENT'
  | 'GPURS_LIMIT'
  | 'GPURS_LOOP_LIMIT'
  | 'GPURS_TIMEOUT'
  | 'GPURS_BOUNDS'
  | 'GPURS_THROWN'
  | 'GPURS_DEVICE';

export interface IDevice {
  kind: 'hardware' | 'software' | 'cpu';
  name: string;
  /** A GPU's UUID or PCI address, where the driver tells. `device` accepts it. */
  id?: string;
}

interface ISharedSettings {
  /** With false, a kernel that its device cannot run throws. */
  fallback?: boolean;
  functions?: (Function | GPUFunction)[] | FunctionList;
  nativeFunctions?: IInternalNativeFunction[] | INativeFunctionList;
  context?: any;
  canvas?: any;
}

export interface IGPUSettings<Mode = GPUMode | GPUInternalMode> extends ISharedSettings {
  mode?: Mode;
  /** An index into `GPU.devices()`, or a part of a device's name, besides these. */
  device?: 'cpu' | 'gl' | 'hardware' | number | (string & {});
}

export interface IKernelSettings extends ISharedSettings {
  output?: Size;
  constants?: object | null;
  /** Outer names that cannot be found around the function: for source text, Bun, Deno and `node --permission`. */
  scope?: object | null;
  pipeline?: boolean;
  immutable?: boolean;
  graphical?: boolean;
  asyncMode?: boolean;
  precision?: Precision;
  /** The typed array that holds a result. */
  format?: Format;
  /** Makes a result one typed array, in which x runs fastest and a cell's numbers are adjacent. */
  flat?: boolean;
  /** The bits in each channel of a graphical kernel's pixels. */
  colorDepth?: 8 | 16;
  /** Makes a call give one number, or one array if its cells are arrays. */
  reduce?: Reduction;
  /** Reduces this axis alone. */
  reduceAxis?: Axis;
  /** Makes an index out of range throw. */
  checkBounds?: boolean;
  /** On GL, float32 `sin`, `cos`, `exp` and `log` are the driver's own: faster, and less accurate. */
  fastMath?: boolean;
  /** In milliseconds of running. */
  timeout?: number;
  /** Stops async calls. */
  signal?: ISignal;
  loopMaxIterations?: number;
  randomSeed?: number;
  debug?: boolean;
  argumentTypes?: ITypesList | string[];
  constantTypes?: ITypesList;
  returnType?: GPUVariableType;
  injectedNative?: string;
  subKernels?: ISubKernel[];
  onRequestFallback?: (args: KernelVariable[]) => unknown;
  // Accepted for gpu.js programs. None of these changes a result.
  dynamicOutput?: boolean;
  dynamicArguments?: boolean;
  strictIntegers?: boolean;
  tactic?: Tactic;
  optimizeFloatMemory?: boolean;
  fixIntegerDivisionAccuracy?: boolean;
  useLegacyEncoder?: boolean;
  poolSize?: number;
}
export interface IGPUKernelSettings extends IKernelSettings {}
export interface IDirectKernelSettings extends IKernelSettings {}

export type IJSONSettings = Record<string, unknown>;
/** What `toJSON` gives, here or in gpu.js. */
export interface IKernelJSON {
  format?: 'gpurs-node';
  version?: number;
  source?: string;
  settings: IJSONSettings;
  functionNodes?: object;
}

export type IKernelFeatures = Record<
  | 'isFloatRead'
  | 'kernelMap'
  | 'isIntegerDivisionAccurate'
  | 'isSpeedTacticSupported'
  | 'isTextureFloat'
  | 'isDrawBuffers',
  boolean
> &
  Record<'channelCount' | 'maxTextureSize', number> &
  Record<`${'low' | 'medium' | 'high'}${'Int' | 'Float'}Precision`, { rangeMax: number }>;

export interface IExplanation {
  device: IDevice;
  ir: string;
  /** The shader, or the disassembly. */
  code: string;
  /** The arrays that the CPU engine cannot read with one load for neighbouring cells. */
  gathers: string[];
}

// Kernels

type Flag =
  | 'Debug'
  | 'Graphical'
  | 'Pipeline'
  | 'Immutable'
  | 'Flat'
  | 'AsyncMode'
  | 'Fallback'
  | 'CheckBounds'
  | 'DynamicOutput'
  | 'DynamicArguments'
  | 'StrictIntegers'
  | 'OptimizeFloatMemory'
  | 'FixIntegerDivisionAccuracy'
  | 'UseLegacyEncoder';
type LegacyFlag =
  | 'OutputToTexture'
  | 'FloatTextures'
  | 'FloatOutput'
  | 'FloatOutputForce'
  | 'HardcodeConstants'
  | 'Wraparound'
  | 'CopyData'
  | 'WarnVarUsage';
type UniformKind = `${1 | 2 | 3 | 4}${'f' | 'i'}`;

export interface Kernel
  extends
    Record<Uncapitalize<Flag>, boolean>,
    Record<`set${Flag | LegacyFlag}`, <This>(this: This, flag: boolean) => This>,
    Record<`setUniform${UniformKind}`, (name: string, ...values: number[]) => void>,
    Record<`setUniform${UniformKind}v`, (name: string, values: ArrayLike<number>) => void> {}

export class Kernel {
  static readonly mode: GPUMode | GPUInternalMode;
  static readonly isSupported: boolean;
  static readonly features: IKernelFeatures;
  static getFeatures(): IKernelFeatures;
  static isContextMatch(context: unknown): boolean;
  static nativeFunctionArguments(source: string): IArgumentTypes;
  static nativeFunctionReturnType(source: string): string;
  static destroyContext(context?: unknown): void;
  static enableValidation(): void;
  static disableValidation(): void;

  constructor(source: AnyFunction | IKernelJSON | string, settings?: IDirectKernelSettings);

  readonly source: string;
  readonly argumentNames: string[];
  readonly argumentTypes: string[] | null;
  readonly built: boolean;
  /** Why the kernel ran on the other engine, if it has. */
  readonly fallbackReason: string | null;
  readonly texture: Texture | null;
  readonly mappedTextures: Texture[] | null;
  readonly functions: IGPUFunction[];
  readonly nativeFunctions: IInternalNativeFunction[];
  readonly subKernels: ISubKernel[] | null;
  output: number[];
  constants: IConstants;
  scope: object | null;
  constantTypes: ITypesList | null;
  loopMaxIterations: number;
  precision: Precision | null;
  format: Format | null;
  colorDepth: 8 | 16;
  reduce: Reduction | null;
  reduceAxis: Axis | null;
  timeout: number | null;
  signal: ISignal | null;
  tactic: Tactic | null;
  canvas: any;
  context: any;

  build(...args: Argument[]): void;
  run(...args: Argument[]): KernelVariable;
  /** The result of the last `run` since `build`. */
  renderOutput(): KernelVariable;
  getVariablePrecisionString(textureSize?: number[], tactic?: Tactic, isInt?: boolean): string;
  exec(...args: Argument[]): Promise<unknown>;
  /** Runs now, and writes the flat result to `target`, which must have just its length. */
  into<Target extends TypedArray>(target: Target, ...args: Argument[]): Target;
  /** How the kernel runs for these arguments, or with none for those of the last call. */
  explain(...args: Argument[]): IExplanation;
  /** Runs now, and says where the time went. */
  profile(...args: Argument[]): IProfile<any>;
  /** RGBA, top row first unless `flip`. */
  getPixels(flip?: boolean): Uint8ClampedArray;
  requestFallback(args?: ArrayLike<KernelVariable>, reason?: string): unknown;
  toJSON(): IKernelJSON;
  toString(...args: Argument[]): string;
  destroy(removeCanvasReferences?: boolean): void;
  [Symbol.dispose](): void;

  setOutput(output: Size): this;
  setConstants<Constants extends object>(constants: Constants): this;
  setScope(scope: object | null): this;
  setArgumentTypes(types: ITypesList | string[]): this;
  setConstantTypes(types: ITypesList): this;
  setReturnType(type: GPUVariableType): this;
  setLoopMaxIterations(count: number): this;
  setPrecision(precision: Precision): this;
  setFormat(format: Format | null): this;
  setColorDepth(bits: 8 | 16): this;
  setReduce(reduce: Reduction | null): this;
  setReduceAxis(axis: Axis | null): this;
  setFastMath(flag: boolean): this;
  setTimeout(milliseconds: number | null): this;
  setSignal(signal: ISignal | null): this;
  setTactic(tactic: Tactic): this;
  setRandomSeed(seed: number | null): this;
  setCanvas(canvas: unknown): this;
  setContext(context: unknown): this;
  addFunction<Args extends any[] = any[]>(source: GPUFunction<Args>, settings?: IFunctionSettings): this;
  setFunctions(functions: ISharedSettings['functions']): this;
  functionToIGPUFunction(source: AnyFunction | string, settings?: IFunctionSettings): IGPUFunction;
  addNativeFunction(name: string, source: string, settings?: IGPUFunctionSettings): this;
  setNativeFunctions(functions: ISharedSettings['nativeFunctions']): this;
  setInjectedNative(source: string | null): this;
  prependString(code: string): void;
  hasPrependString(code: string): boolean;
  addSubKernel(subKernel: ISubKernel): this;
  setSubKernels(subKernels: ISubKernel[] | null): this;

  /** @deprecated Use `setOutput`. */
  setDimensions(output: Size): this;
  /** @deprecated Use `output`. */
  dimensions: number[];
  /** @deprecated Use `setContext`. */
  setWebGl(context: unknown): this;
  /** @deprecated Use `context`. */
  getWebGl(): any;
  /** @deprecated Use `canvas`. */
  getCanvas(): any;
  /** @deprecated Use `exec`. */
  execute(...args: Argument[]): Promise<unknown>;
  /** @deprecated Use `addSubKernel`. */
  addSubKernelProperty(property: string, source: AnyFunction): this;
}

export class CPUKernel extends Kernel {}
export class WebAssemblyKernel extends Kernel {}
export class GLKernel extends Kernel {}
export class WebGLKernel extends GLKernel {}
export class WebGL2Kernel extends WebGLKernel {}
export class HeadlessGLKernel extends WebGLKernel {}

export interface IKernelRunShortcutBase<Result = KernelOutput> extends Kernel {
  (...args: Argument[]): Result;
  kernel: Kernel;
  exec(...args: Argument[]): Promise<Awaited<Result>>;
}
export interface IKernelRunShortcut extends IKernelRunShortcutBase {}
export interface IKernelMapRunShortcut<SubKernels> extends IKernelRunShortcutBase<
  { result: KernelOutput } & { [Property in keyof SubKernels]: KernelOutput }
> {}

// A call's arguments follow from the function's parameters.

/** Whichever kind of array a parameter is declared as, it takes any of these. */
type AnyArray = (ArrayLike<unknown> & object) | Input | Texture<unknown> | ImageSource;
type Leaf<Value> = Value extends ArrayLike<infer Inner> & object ? Leaf<Inner> : Value;
type Accepted<Param> = unknown extends Param
  ? Exclude<Argument, void> | undefined
  : Param extends ArrayLike<infer Inner> & object
    ? [Extract<Leaf<Inner>, number | boolean | Pixel>] extends [never]
      ? readonly Accepted<Inner>[]
      : AnyArray
    : Param extends AnyFunction
      ? Param
      : { [Field in keyof Param]: Accepted<Param[Field]> };
/**
 * What `Given` must be, for a function that takes `Args`. The types cannot tell a spread list of unknown length, nor
 * whether a `KernelOutput` is a number or an array, so those pass.
 */
type Checked<Given extends unknown[], Args extends unknown[]> = number extends Given['length']
  ? Given
  : {
      [At in keyof Args]: number | number[] extends Given[At & keyof Given]
        ? Given[At & keyof Given]
        : Accepted<Args[At]>;
    };
interface Call<Args extends unknown[], Result> {
  (...args: Args): Result;
  <Given extends (Argument | undefined)[]>(...args: Checked<Given, Args>): Result;
}

/** `Settings` is inferred from the argument, which is then checked as a `Known`. So a misspelt name is an error. */
type Only<Settings, Known> = [Settings] extends [never] ? Settings : Known;
/** `this.constants`, as the settings give it. Inside a kernel, a texture or an image is an array. */
type ConstantsIn<Settings> = Settings extends { constants: infer Given extends object }
  ? { [Name in keyof Given]: Given[Name] extends number ? number : any }
  : Record<string, any>;
/** Constants that have a name too many and lack another are misspelt. This then asks for the one that is lacking. */
type Spelt<Given, Constants> = [Exclude<keyof Given, keyof Constants>] extends [never]
  ? unknown
  : Record<Exclude<keyof Constants, keyof Given>, unknown>;
type SettingsFor<Settings, Constants> = Only<
  Settings,
  IGPUKernelSettings &
    (Settings extends { constants: infer Given extends object } ? { constants: Spelt<Given, Constants> } : unknown)
>;
/** Keeps a type from being inferred, so that its overload serves only those who write it out. */
type Written<Type> = [Type][Type extends any ? 0 : never];

// A result's type follows from what a cell returns and from the settings, as far as they are literal.

type Merged<Settings, Change> = Omit<Settings, keyof Change> & Change;
/** A `Float32Array`. The second member only keeps the `as number[]` of gpu.js programs compiling. */
export type Numbers = Float32Array | (Float32Array & number[]);
type Elements<Settings> = Settings extends { format: infer Name extends Format }
  ? Formats[Name]
  : Settings extends { precision: 'double' }
    ? Float64Array
    : Numbers;
type Row<Cell, Settings> = [Cell] extends [number | boolean | void] ? Elements<Settings> : Elements<Settings>[];
type WithAxes<Values, Shape> = Shape extends readonly [number, number, number, number]
  ? Values[][][]
  : Shape extends readonly [number, number, number] | { z: number }
    ? Values[][]
    : Shape extends readonly [number, number] | { y: number }
      ? Values[]
      : Shape extends readonly [number] | { x: number }
        ? Values
        : Nested<Values>;
type Arrays<Cell, Settings> = 0 extends 1 & Cell
  ? Arrays<number, Settings>
  : Settings extends { flat: true }
    ? Elements<Settings>
    : Settings extends { output: readonly [number, number, number] | { z: number } }
      ? Row<Cell, Settings>[][]
      : Settings extends { output: readonly [number, number] | { y: number } }
        ? Row<Cell, Settings>[]
        : Settings extends { output: readonly [number] | { x: number } }
          ? Row<Cell, Settings>
          : Elements<Settings> extends Numbers
            ? TextureArrayOutput
            : Nested<Elements<Settings>>;
type Kept<Contents, Mode> = Mode extends 'cpu' | 'webasm' | 'dev' ? Contents : Texture<Contents>;
type Stored<Contents, Settings, Mode> = 'pipeline' extends keyof Settings
  ? | (true extends Settings['pipeline'] ? Kept<Contents, Mode> : never)
    | ([Settings['pipeline']] extends [true] ? never : Contents)
  : Contents;
type Settled<Cell, Settings, Mode> = Settings extends { graphical: true }
  ? Stored<Settings extends { pipeline: true } ? Numbers[][] : void, Settings, Mode>
  : 0 extends 1 & Cell
    ? Single<Cell, Settings, Mode>
    : [Exclude<Cell, void | number | boolean | ArrayLike<unknown> | Texture>] extends [never]
      ? Single<Cell, Settings, Mode>
      : { [Field in keyof Extract<Cell, object>]: Single<Extract<Cell, object>[Field], Settings, Mode> };
type ReducedFormat<Settings, Mode> = Settings extends { reduce: 'argmin' | 'argmax' }
  ? 'Uint32Array'
  : Settings extends { format: Format }
    ? Settings['format'] extends 'Int32Array' | 'Uint32Array' | 'Float64Array'
      ? 'Float64Array'
      : 'Float32Array'
    : Settings extends { precision: 'double' }
      ? 'Float64Array'
      : Settings extends { precision: 'single' }
        ? 'Float32Array'
        : [Mode] extends ['cpu' | 'dev']
          ? 'Float64Array'
          : 'Float32Array';
/** The output that is left when one axis is reduced. Only its rank matters. */
type Remaining<Settings> = Settings extends { output: readonly [number, number, number] | { z: number } }
  ? [1, 1]
  : Settings extends { output: readonly [number, number] | { y: number } }
    ? [1]
    : Settings extends { output: readonly [number] | { x: number } }
      ? null
      : number[];
type Reduced<
  Cell,
  Settings,
  Mode,
  Left = Settings extends { reduceAxis: Axis } ? Remaining<Settings> : null,
> = Left extends null
  ? 0 extends 1 & Cell
    ? number
    : [Cell] extends [ArrayLike<unknown>]
      ? Formats[ReducedFormat<Settings, Mode>]
      : number
  : Stored<Arrays<Cell, Merged<Settings, { output: Left; format: ReducedFormat<Settings, Mode> }>>, Settings, Mode>;
type Single<Cell, Settings, Mode> = Settings extends { reduce: Reduction }
  ? Reduced<Cell, Settings, Mode>
  : Stored<Arrays<Cell, Settings>, Settings, Mode>;
/** Stands for the cell of a kernel map, which has one for `result` and one for each sub-kernel. */
interface IMapCells<Cells> {
  readonly 'cells of a kernel map': Cells;
}
type MapCells<SubKernels, Cell> = IMapCells<
  { result: Cell } & {
    [
      Name in keyof SubKernels as SubKernels extends readonly unknown[] ? Extract<Name, `${number}` | number> : Name
    ]: SubKernels[Name] extends AnyFunction ? ReturnType<SubKernels[Name]> : never;
  }
>;
type Whole<Cell, Settings, Mode> = unknown extends Cell
  ? Settled<any, Settings, Mode>
  : [Cell] extends [IMapCells<infer Cells>]
    ? { [Name in keyof Cells]: Whole<Cells[Name], Settings, Mode> }
    : Settled<Cell, Settings, Mode>;
type Result<Cell, Settings, Mode> = Settings extends { asyncMode: true }
  ? Promise<Whole<Cell, Settings, Mode>>
  : [Mode] extends ['async']
    ? Promise<Whole<Cell, Settings, Mode>>
    : Whole<Cell, Settings, Mode>;
type ModeOf<Mode> = GPUMode extends Mode ? 'gpu' : Mode;

/** The members of a kernel that take its arguments or its constants. */
export interface ICheckedKernel<Result, Args extends unknown[], Constants> extends Kernel, Call<Args, Result> {
  kernel: Kernel;
  exec: Call<Args, Promise<Awaited<Result>>>;
  run: Call<Args, KernelVariable>;
  profile: Call<Args, IProfile<Awaited<Result>>>;
  into<Target extends TypedArray, Given extends (Argument | undefined)[] = Argument[]>(
    target: Target,
    ...args: Checked<Given, Args>
  ): Target;
  setConstants<Given extends object>(constants: Given & Spelt<Given, Constants>): this;
}

/** A kernel whose arguments and result have known types. */
export type ITypedKernel<Cell, Settings, Mode, Args extends unknown[] = any[], Constants = {}> = {
  setOutput<const Output extends Size>(
    output: Output,
  ): ITypedKernel<Cell, Merged<Settings, { output: Output }>, Mode, Args, Constants>;
  setPipeline<Flag extends boolean>(
    flag: Flag,
  ): ITypedKernel<Cell, Merged<Settings, { pipeline: Flag }>, Mode, Args, Constants>;
  setGraphical<Flag extends boolean>(
    flag: Flag,
  ): ITypedKernel<Cell, Merged<Settings, { graphical: Flag }>, Mode, Args, Constants>;
  setFlat<Flag extends boolean>(
    flag: Flag,
  ): ITypedKernel<Cell, Merged<Settings, { flat: Flag }>, Mode, Args, Constants>;
  setColorDepth<Bits extends 8 | 16>(
    bits: Bits,
  ): ITypedKernel<Cell, Merged<Settings, { colorDepth: Bits }>, Mode, Args, Constants>;
  setAsyncMode<Flag extends boolean>(
    flag: Flag,
  ): ITypedKernel<Cell, Merged<Settings, { asyncMode: Flag }>, Mode, Args, Constants>;
  setFormat<Name extends Format | null>(
    format: Name,
  ): ITypedKernel<Cell, Merged<Settings, { format: Name }>, Mode, Args, Constants>;
  setReduce<Name extends Reduction | null>(
    reduce: Name,
  ): ITypedKernel<Cell, Merged<Settings, { reduce: Name }>, Mode, Args, Constants>;
  setReduceAxis<Name extends Axis | null>(
    axis: Name,
  ): ITypedKernel<Cell, Merged<Settings, { reduceAxis: Name }>, Mode, Args, Constants>;
  setPrecision<Name extends Precision>(
    precision: Name,
  ): ITypedKernel<Cell, Merged<Settings, { precision: Name }>, Mode, Args, Constants>;
} & (Settings extends { colorDepth: 16 } ? { getPixels(flip?: boolean): Uint16Array } : unknown) &
  ICheckedKernel<Result<Cell, Settings, Mode>, Args, Constants>;

// Building blocks

/** What a building block reads flat. In a pipeline, it takes a step's result too. */
type BlockInput = Exclude<KernelVariable, number | boolean | void> | ArrayLike<number> | ArrayLike<boolean>;
/** The class of the result for such values. That of plain numbers depends on the mode, and on their size. */
type SameClass<Values> = 0 extends 1 & Values
  ? TypedArray
  : Values extends Texture<infer Contents>
    ? Innermost<Contents>
    : Values extends Uint8Array
      ? Uint8Array
      : Values extends TypedArray
        ? Values
        : TypedArray;
type BlockResult<Contents, Settings> = Settings extends { pipeline: true } ? Texture<Contents> : Contents;
export interface IBlockSettings {
  /** Makes each array of the result a new `Texture`. */
  pipeline?: boolean;
}

// Pipelines

export interface IPipelineSettings {
  constants?: Record<string, Argument>;
  /** Makes each array that it returns a new `Texture`, in every mode. */
  pipeline?: boolean;
  /** Makes each array that it returns one typed array. */
  flat?: boolean;
  /** With false, the CPU engine runs the steps on one thread. */
  threads?: boolean;
  /** For a whole call, in milliseconds. */
  timeout?: number;
  signal?: ISignal;
}

/** An argument of a pipeline's function, or the result of a kernel call in it. Only a kernel can read it. */
export type IPipelineHandle = any;
export type PipelineFunction = (this: { constants: any }, ...args: IPipelineHandle[]) => unknown;
export type PipelineResult = KernelOutput | KernelOutput[] | { [key: string]: KernelOutput };

type Contents<Value> = Value extends Texture<infer Inner> ? Inner : Value;
type Handed<Values, Settings> = Settings extends { flat: true }
  ? Handed<Innermost<Values>, Omit<Settings, 'flat'>>
  : Settings extends { pipeline: true }
    ? Texture<Values>
    : Values;
/** What a pipeline gives, if its function returns `Returned`: one step's result, or a list or a record of those. */
type Delivered<Returned, Settings> = unknown extends Returned
  ? Settings extends { pipeline: true }
    ? Texture<any>
    : any
  : [Returned] extends [Texture<unknown> | TypedArray | number[] | (TypedArray | unknown[])[]]
    ? Handed<Contents<Returned>, Settings>
    : [Returned] extends [Promise<infer Settled>]
      ? Delivered<Settled, Settings>
      : [KernelOutput] extends [Returned]
        ? Delivered<any, Settings>
        : { -readonly [Name in keyof Returned]: Delivered<Returned[Name], Settings> };

/** The times are in milliseconds, and add up to `total`. */
export interface IProfile<Result> {
  result: Result;
  total: number;
  /** Reading the arguments, and taking them to the device. */
  copying: number;
  compiling: number;
  running: number;
  /** Taking the result from the device, and giving it its shape. */
  readingBack: number;
}

/** Steps of which only the last one's result was stored whole. They are numbered from 0, as the function called them. */
export interface IPipelineGroup {
  steps: number[];
  /** The steps in each kernel that ran. Those in one kernel were fused. */
  kernels: number[][];
  /** The cells along x, y and z that the kernels made in turn, or null if there was one kernel. */
  tile: number[] | null;
  /** Why the result was stored whole, for people to read. */
  reason: string;
}

interface IPipelineBase {
  readonly executorKind: 'fused-threaded' | 'fused-sync' | 'fused-encoder' | 'generic';
  /** Where the last call ran. */
  readonly backend: 'gpu' | 'cpu' | 'webasm' | 'dev' | null;
  readonly fallbackReason: string | null;
  /** Null until the first call. */
  readonly plan: object | null;
  readonly constants: IConstants;
  readonly destroyed: boolean;
  setConstants(constants: Record<string, Argument>): this;
  setSignal(signal: ISignal | null): this;
  /** How the last call that ended well was run. */
  explain(): { groups: IPipelineGroup[] };
  destroy(): Promise<void>;
  [Symbol.dispose](): void;
}
export interface IPipeline extends IPipelineBase {
  call(args: ArrayLike<Argument>): Promise<PipelineResult>;
  run(...args: Argument[]): PipelineResult;
  profile(...args: Argument[]): IProfile<PipelineResult>;
}
export interface IPipelineRunShortcut<Result = PipelineResult, Args extends unknown[] = any[]>
  extends IPipelineBase, Call<Args, Promise<Result>> {
  /** Runs now, and reads its arguments in place. */
  run: Call<Args, Result>;
  /** As `run`, and says where the time went. */
  profile: Call<Args, IProfile<Result>>;
  readonly pipeline: IPipeline;
}

export interface IMemoryUsage {
  kernels: number;
  /** A kernel has one for each set of argument types and sizes that it was compiled for. */
  programs: number;
  /** The copies that calls in flight hold count too. */
  textures: number;
  textureBytes: number;
  /** Freed memory that is kept for reuse. All `GPU`s on a device share it. */
  pooledBytes: number;
  pendingCalls: number;
}

export class GPU<const Mode extends GPUMode | GPUInternalMode = any> {
  /** Whether there is a GL device, be it in software. Kernels run without one too. */
  static readonly isGPUSupported: boolean;
  static readonly isHeadlessGLSupported: boolean;
  static readonly isKernelMapSupported: boolean;
  static readonly isSinglePrecisionSupported: boolean;
  static readonly isFloatOutputSupported: boolean;
  static readonly isWebAssemblySupported: boolean;
  static readonly isWebGLSupported: boolean;
  static readonly isWebGL2Supported: boolean;
  static readonly isWebGPUSupported: boolean;
  static readonly isCanvasSupported: boolean;
  static readonly isOffscreenCanvasSupported: boolean;
  static readonly isGPUHTMLImageArraySupported: boolean;
  static isWebGPUAvailable(): Promise<boolean>;
  static enableValidation(): void;
  static disableValidation(): void;
  /** Hardware first, then software GL, then the CPU engine. */
  static devices(): IDevice[];

  constructor(settings?: IGPUSettings<Mode> | null);

  /** `reason` says why no GPU is used. */
  readonly device: IDevice & { reason: string | null };
  readonly mode: string;
  /** Those that the program still holds. */
  readonly kernels: Kernel[];
  readonly pipelines: IPipeline[];
  Kernel: typeof Kernel;
  functions: GPUFunction[];
  nativeFunctions: IGPUNativeFunction[];
  canvas: any;
  context: any;

  // An error names the last overload, so the usual one comes last. Those before it take type arguments as gpu.js does.
  createKernel<Source extends AnyFunction = never>(
    kernel: Written<Source> | string | IKernelJSON,
    settings?: IGPUKernelSettings,
  ): IKernelRunShortcut;
  createKernel<Args extends any[] = never, Constants = {}, Cell = KernelOutput | boolean, Settings = {}>(
    kernel: [Args] extends [never] ? never : Helper<Written<Args>, Constants>,
    settings?: IGPUKernelSettings,
  ): KernelOutput | boolean extends Cell ? IKernelRunShortcut : ITypedKernel<Cell, Settings, ModeOf<Mode>>;
  createKernel<
    Args extends any[],
    Cell,
    const Settings extends IGPUKernelSettings = {},
    Constants = ConstantsIn<Settings>,
  >(
    kernel: (this: IKernelFunctionThis<Constants>, ...args: Args) => Cell,
    settings?: SettingsFor<Settings, Constants>,
  ): ITypedKernel<Cell, Settings, ModeOf<Mode>, Args, Constants>;

  createKernelMap<Source extends AnyFunction = never>(
    subKernels: ISubKernelObject | ISubKernelArray,
    kernel: Written<Source> | string,
    settings?: IGPUKernelSettings,
  ): IKernelMapRunShortcut<ISubKernelObject>;
  createKernelMap<Args extends any[] = never, Constants = any>(
    subKernels: ISubKernelObject | ISubKernelArray,
    kernel: [Args] extends [never] ? never : Helper<Written<Args>, Constants>,
    settings?: IGPUKernelSettings,
  ): IKernelMapRunShortcut<ISubKernelObject>;
  createKernelMap<
    const SubKernels extends Record<string, AnyFunction> | Record<number, AnyFunction>,
    Args extends any[],
    Cell,
    const Settings extends IGPUKernelSettings = {},
    Constants = ConstantsIn<Settings>,
  >(
    subKernels: SubKernels,
    kernel: (this: IKernelFunctionThis<Constants>, ...args: Args) => Cell,
    settings?: SettingsFor<Settings, Constants>,
  ): ITypedKernel<MapCells<SubKernels, Cell>, Settings, ModeOf<Mode>, Args, Constants>;

  /** Copies an array or an image to the device. A kernel reads the result as it would read `data`. */
  upload<Data extends TypedArray>(data: Data): Texture<Data>;
  upload<Data extends TypedArray, const Shape extends Size>(data: Data, shape: Shape): Texture<WithAxes<Data, Shape>>;
  upload(data: Exclude<KernelVariable, number | boolean | void>, shape?: Size): Texture<Nested<TypedArray>>;

  /** Running sums. */
  scan<Values extends BlockInput, const Settings extends IBlockSettings & { exclusive?: boolean } = {}>(
    values: Values,
    settings?: Only<Settings, IBlockSettings & { exclusive?: boolean }>,
  ): BlockResult<SameClass<Values>, Settings>;
  /** In the order of a typed array's `sort`. */
  sort<Values extends BlockInput, const Settings extends IBlockSettings = {}>(
    values: Values,
    settings?: Only<Settings, IBlockSettings>,
  ): BlockResult<SameClass<Values>, Settings>;
  /** The indices in that order. Ties keep theirs. */
  argsort<Values extends BlockInput, const Settings extends IBlockSettings = {}>(
    values: Values,
    settings?: Only<Settings, IBlockSettings>,
  ): BlockResult<Uint32Array, Settings>;
  /** The values whose mask is truthy, in order. */
  filter<Values extends BlockInput, const Settings extends IBlockSettings = {}>(
    values: Values,
    mask: BlockInput,
    settings?: Only<Settings, IBlockSettings>,
  ): BlockResult<SameClass<Values>, Settings>;
  /** At most `k`, largest first and ties by index. NaN is never taken. */
  topK<Values extends BlockInput, const Settings extends IBlockSettings = {}>(
    values: Values,
    k: number,
    settings?: Only<Settings, IBlockSettings>,
  ): { values: BlockResult<SameClass<Values>, Settings>; indices: BlockResult<Uint32Array, Settings> };

  /** Traces the function once, and runs the kernel calls that it made as one job. */
  createPipeline<
    Args extends any[],
    const Returned,
    const Settings extends IPipelineSettings = {},
    Result = Delivered<Returned, Settings>,
  >(
    orchestrate: (this: { constants: ConstantsIn<Settings> }, ...args: Args) => Returned,
    settings?: Only<Settings, IPipelineSettings>,
  ): IPipelineRunShortcut<Result, Args>;
  /** With the result's type written out. */
  createPipeline<Result = PipelineResult>(
    orchestrate: PipelineFunction,
    settings?: IPipelineSettings,
  ): IPipelineRunShortcut<Result>;

  /** Takes the kernels, and then the function that calls them. */
  combineKernels(...kernels: [...Kernel[], (...args: any[]) => unknown]): (...args: Argument[]) => KernelOutput;

  addFunction<Args extends any[] = any[], Constants = any>(
    source: GPUFunction<Args, Constants>,
    settings?: IFunctionSettings,
  ): this;
  setFunctions(functions: ISharedSettings['functions']): this;
  addNativeFunction(name: string, source: string, settings?: IGPUFunctionSettings): this;
  setNativeFunctions(functions: ISharedSettings['nativeFunctions']): this;
  injectNative(source: string): this;
  chooseKernel(): typeof Kernel;
  memoryUsage(): IMemoryUsage;
  destroy(): Promise<void>;
  [Symbol.dispose](): void;
  [Symbol.asyncDispose](): Promise<void>;
}

// Tools

export class FunctionNode {
  constructor(source: AnyFunction | string, settings?: IFunctionNodeSettings);
  readonly name: string;
  readonly source: string;
  readonly argumentNames: string[];
}
export {
  FunctionNode as CPUFunctionNode,
  FunctionNode as WebAssemblyFunctionNode,
  FunctionNode as WebGLFunctionNode,
  FunctionNode as WebGL2FunctionNode,
};

export interface IFunctionBuilderSettings {
  kernel?: Kernel;
  rootNode?: FunctionNode;
  functionNodes?: FunctionNode[];
  subKernelNodes?: FunctionNode[];
  nativeFunctions?: INativeFunction[];
}

export class FunctionBuilder {
  static fromKernel(kernel: Kernel, nodeClass?: unknown, nodeSettings?: unknown): FunctionBuilder;
  constructor(settings?: IFunctionBuilderSettings);
  addFunction(source: AnyFunction | string, settings?: IFunctionNodeSettings): this;
  addFunctionNode(node: FunctionNode): void;
  /** The function, then all that it calls. */
  traceFunctionCalls(name?: string, names?: string[]): string[];
  getString(name?: string): string;
  getPrototypeString(name?: string): string;
  getStringFromFunctionNames(names: string[]): string;
  getPrototypesFromFunctionNames(names: string[]): string[];
}

export function alias<Source>(name: string, source: Source): Source;

type Flatten = (array: ArrayLike<unknown>, target: TypedArray) => void;
export const utils: Record<'flattenTo' | `flatten${2 | 3 | 4}dArrayTo`, Flatten> & {
  clone<Value>(value: Value): Value;
  flipPixels(pixels: Uint8Array | Uint8ClampedArray, width: number, height: number): Uint8ClampedArray;
  getArgumentNamesFromString(source: string): string[];
  getDimensions(value: KernelVariable, pad?: boolean): Int32Array;
  getFunctionBodyFromString(source: string): string;
  getFunctionNameFromString(source: string): string | null;
  getMinifySafeName(reference: () => unknown): string;
  getSystemEndianness(): 'LE' | 'BE';
  getVariableType(value: unknown, strictIntegers?: boolean): string;
  isArray(value: unknown): boolean;
  isFunction(value: unknown): boolean;
  isFunctionString(value: unknown): boolean;
  roundTo(number: number, step: number): number;
  splitArray<List extends number[] | TypedArray>(array: List, size: number): List[];
  systemEndianness(): 'LE' | 'BE';
  warnDeprecated(kind: string, name: string, replacement?: string): void;
};
