/**
 * The worker finds a module and compiles it to a function; the guest links and runs it. A `Compiled` is made inside
 * the isolate, by the script that the worker compiled, so its functions never cross.
 */
export interface ModuleCalls {
  /** The job's own program. */
  main(): Compiled;
  /** An interpreter's next cell. The first call names the globals that are built in. */
  cell(builtIn: string[] | undefined): CompiledCell | Invalid;
  /** Whether the latest cell to declare a variable made it a constant. */
  isConstant(name: string): boolean;
  /** A file, read through the gate. */
  file(path: string, by: Referrer): Compiled;
  /** Source text that stands for the file at `path`. */
  text(path: string, source: string, as: "snippet" | "commonjs" | "module"): Compiled;
  /** An ES module of this run again, in the form that takes a getter for each import. */
  live(path: string): Compiled;
  /**
   * The real path, or the `node:` name, of what the file at `from` means by `specifier`. `endings` are the keys of
   * `require.extensions`, if a script has changed them. With `within`, only that folder holds packages.
   */
  resolve(specifier: string, from: string, by: Referrer, endings?: string[], within?: string): string;
  /** The names that an ES module can import from a CommonJS file. */
  namesOf(path: string): string[];
  /** As `module.builtinModules`. */
  builtins(): readonly string[];
  /** `path:line:column` for a `Offset` in an ES module of this run. */
  locate(path: string, at: Offset): string;
  /** The source of the call that a stack frame points at, in a file of this run. */
  callAt(path: string, line: number, column: number): string | undefined;
  /** Lines of a stack trace, with each position in a rewritten file taken back to its source. */
  mapFrames(frames: string): string;
  /** Code for `eval`, rewritten as a file's would be. */
  rewrite(code: string): string;
  /** Whether the run's code may meet an effect's result. */
  plansEffects(): boolean;
}

export type Referrer = "import" | "require";

/** An offset in a module's JavaScript. */
type Offset = number;

export const HOST_MODULE = "safeworld:host";

/** A JavaScript file is held to Node's rules. TypeScript and snippets are forgiven what a compiler would accept. */
export function isJavaScript(path: string): boolean {
  return /\.[cm]?js$/.test(path);
}

export type Compiled =
  /** A program that needs nothing from a module system. `run` returns its value. */
  | { format: "standalone"; run(): unknown }
  | CompiledCommonJs
  | CompiledModule
  | { format: "json"; text: string }
  | Invalid;

/** `place` is `path:line:column`. */
export type Invalid = { format: "invalid"; message: string; place: string };

/** `run` returns the cell's last expression. Each cell is new code, so a plain one is kept short: it has no `needs`. */
export type CompiledCell = [
  run: (importer: Importer, cell: CellScope, ...scope: CommonJsScope | []) => unknown,
  needs?: CellNeeds,
];

export interface CellNeeds {
  path: string;
  typed: boolean;
  takesScope: boolean;
  /** The variables that must exist before it starts. */
  hoisted: string[];
  imports: CellImport[];
}

export interface CellImport {
  specifier: string;
  attributes: Record<string, string>;
  /** Null is the whole namespace. */
  names: [variable: string, name: string | null][];
}

/** What a cell's code is rewritten to use. */
export interface CellScope {
  /** The variables that are named as a built-in global is. Packages and our own modules still find the global. */
  shadowing: object;
  /** Reads as any variable does, and throws at an assignment, unless a later cell has declared it again. */
  constants: object;
  /** Gives a declared function back its name. */
  named(declared: object, name: string): object;
  /** Its default export. */
  exported?: unknown;
}

/** What `import(...)` and `import.meta` are rewritten to use. */
export type Importer = ((specifier: unknown, options?: ImportCallOptions) => Promise<object>) & { meta?: object };

/** What `require` adds to a path, in this order. */
export const USUAL_ENDINGS = [".js", ".json", ".node"];

export type CommonJsScope = [exports: unknown, require: unknown, module: unknown, filename: string, dirname: string];

export interface CompiledCode {
  path: string;
  isSnippet: boolean;
  /**
   * A main script that tests whether it is one, or calls its own export. It starts its own work, and its exports are for
   * importers. With `perhaps`, it says so by calling `ºstarted`, which is waited for.
   * With `wrapped`, it calls each function that was passed to make its export, and with `unclear` only some of them.
   */
  runsItself: boolean | "perhaps" | "wrapped" | "unclear";
}

export interface CompiledCommonJs extends CompiledCode {
  format: "commonjs";
  define(importer: Importer): (...scope: CommonJsScope) => unknown;
}

/**
 * The body of an ES module. Its first step hands `expose` a getter for each of `shape.locals`. The second takes a value
 * for each of `shape.imports` and runs the module's code. In the `live` form it takes getters, and a third runs the code.
 */
type Body = (expose: (getters: (() => unknown)[]) => void) => Generator | AsyncGenerator;

export interface CompiledModule extends CompiledCode {
  format: "module";
  shape: Shape;
  /** A snippet may use `require` and its like beside `import`. */
  takesScope: boolean;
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
  at: Offset;
}

export interface Imported {
  request: number;
  /** Null for the whole namespace. */
  name: string | null;
  at: Offset;
}
