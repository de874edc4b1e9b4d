/**
 * The worker finds a module and compiles it to a function; the guest links and runs it. A `Compiled` is made inside
 * the isolate, by the script that the worker compiled, so its functions never cross.
 */
export interface ModuleCalls {
  /** The job's own program. */
  main(): Compiled;
  /** A file, read through the gate. */
  file(path: string, by: Referrer): Compiled;
  /** Source text that stands for the file at `path`. */
  text(path: string, source: string, as: "snippet" | "commonjs" | "module"): Compiled;
  /** An ES module of this run again, in the form that takes a getter for each import. */
  live(path: string): Compiled;
  /** The real path, or the `node:` name, of what the file at `from` means by `specifier`. */
  resolve(specifier: string, from: string, by: Referrer): string;
  /** The names that an ES module can import from a CommonJS file. */
  namesOf(path: string): string[];
  /** As `module.builtinModules`. */
  builtins(): readonly string[];
  /** `path:line:column` for a `Place` in an ES module of this run. */
  locate(path: string, at: Place): string;
}

export type Referrer = "import" | "require";

/** An offset in a module's JavaScript. */
export type Place = number;

export const HOST_MODULE = "safeworld:host";

export type Compiled =
  /** A program that needs nothing from a module system. `run` returns its value. */
  | { format: "standalone"; run(): unknown }
  | CompiledCommonJs
  | CompiledModule
  | { format: "json"; text: string }
  /** `place` is `path:line:column`. */
  | { format: "invalid"; message: string; place: string };

/** What `import(...)` and `import.meta` are rewritten to use. */
export type Importer = ((specifier: unknown, options?: ImportCallOptions) => Promise<object>) & { meta?: object };

export type CommonJsScope = [exports: unknown, require: unknown, module: unknown, filename: string, dirname: string];

export interface CompiledCommonJs {
  format: "commonjs";
  path: string;
  isSnippet: boolean;
  define(importer: Importer): (...scope: CommonJsScope) => unknown;
}

/**
 * The body of an ES module. Its first step hands `expose` a getter for each of `shape.locals`. The second takes a value
 * for each of `shape.imports` and runs the module's code. In the `live` form it takes getters, and a third runs the code.
 */
export type Body = (expose: (getters: (() => unknown)[]) => void) => Generator | AsyncGenerator;

export interface CompiledModule {
  format: "module";
  path: string;
  isSnippet: boolean;
  shape: Shape;
  /** Only a snippet is given `scope`. */
  define(importer: Importer, ...scope: CommonJsScope | []): Body;
}

/** All that linking needs to know of an ES module. */
export interface Shape {
  requests: Request[];
  imports: Imported[];
  /** Its own exports. One is `mutable` if it may change after the module has run. */
  locals: { as: string; mutable: boolean }[];
  reexports: (Imported & { as: string })[];
  /** The requests of its `export *` statements. */
  stars: number[];
  awaits: boolean;
  usesMeta: boolean;
  /** In TypeScript, a name that another module does not export may be a type. */
  typed: boolean;
}

export interface Request {
  specifier: string;
  attributes?: Record<string, string>;
  /** TypeScript that uses none of the names as a value: the module need not exist. */
  typesOnly?: boolean;
  at: Place;
}

export interface Imported {
  request: number;
  /** Null for the whole namespace. */
  name: string | null;
  at: Place;
}
