/** What we use of the WebAssembly API, which TypeScript declares only for browsers. */

export interface Memory {
  readonly buffer: ArrayBuffer;
  grow(pages: number): number;
}

export interface Table {
  readonly length: number;
  grow(entries: number): number;
  set(index: number, value: unknown): void;
}

export type Exports = Record<string, unknown>;

interface Constructor<Made, Args extends unknown[]> {
  new (...args: Args): Made;
  prototype: Made;
}

export interface NativeWebAssembly {
  Module: Constructor<object, [binary: unknown]> & { exports(module: object): { name: string }[] };
  Instance: Constructor<{ exports: Exports }, [module: object, imports?: object]>;
  Memory: Constructor<Memory, [descriptor: { initial?: number | bigint; maximum?: number | bigint }]>;
  CompileError: ErrorConstructor;
  RuntimeError: ErrorConstructor;
}
