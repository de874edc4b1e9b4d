/**
 * What `node:vm` needs of the worker. The worker keeps no handle on a context, so that one can be collected. It can
 * then run no script there, and the guest evaluates each by a direct `eval` instead.
 */
export interface VmCalls {
  /** Checks code, and rewrites it for an `Evaluator`. */
  prepare(code: string, order: ScriptOrder): { code: string } | InvalidScript;
  /** A context with a kernel of its own, made in the isolate. */
  context(): NewContext;
  /** The door of the process's own context, which has that context's evaluator. */
  open(): { task?: () => void; evaluator: Evaluator };
  /** Calls the door's task with the process's context as the one that V8 has entered. */
  enter(timeoutMs?: number): "done" | "timed out" | "a caller timed out";
}

export interface ScriptOrder {
  kind: "script" | "eval" | "function";
  filename: string;
  lineOffset: number;
  columnOffset: number;
  /** Of a function. */
  parameters?: string[];
  /** How many objects a function has around it, as if by `with`. */
  extensions?: number;
}

export interface InvalidScript {
  invalid: string;
  /** The place, its line of source and a mark under it. */
  excerpt: string;
}

/** The variable by which prepared code reaches its `Declare`, or a function its extensions. */
export const GIVEN = "ºvm";

/** Called as a script starts. `lexicals` has an accessor for each of its own `let`, `const` and `class`. */
export type Declare = (variables: string[], functions: [name: string, value: object][], lexicals: object) => void;

export type Evaluator = (this: object, code: string, given: Declare | object[], importer: unknown) => unknown;

/** The units that are bound to a new context. It shares any other with the process's own. */
export const CONTEXT_UNITS = ["kernel/async", "kernel/eval", "kernel/promises", "web/webassembly"];

export interface NewContext {
  /** Only this context's own functions may touch it, such as its `Reflect`. */
  global: object;
  /** The globals that V8 gave it. */
  names: string[];
  console: object;
  Reflect: typeof Reflect;
  evaluator: Evaluator;
  units: Record<string, unknown>;
  /** Takes its kernel's calls out, and gives that kernel's `load`. */
  connect(callOut: (service: string, call: string, ...args: unknown[]) => unknown): (unit: string) => unknown;
}
