import type { Assertion } from "../assertion.ts";
import type { Operation } from "../operations/types.ts";
import type { Port } from "../validate/operands.ts";
import type { Check, Step, Workflow } from "../validate/types.ts";

/** The step that gives a name its value. If that step is skipped, the name keeps the value from `previous`. */
export interface Binding {
  node: StepNode;
  previous?: Binding;
}

/** Where a value comes from. `path` is the properties to follow. */
export type Source =
  | { kind: "literal"; value: unknown }
  /** An `@INPUT`, or a loop's item. */
  | { kind: "variable"; name: string; path: string[] }
  | { kind: "result"; binding: Binding; path: string[] }
  /** A `file:` or a `url:`, which is a call like any other. */
  | { kind: "load"; call: Call }
  | { kind: "list"; items: Source[] }
  | { kind: "map"; entries: Map<string, Source> }
  | { kind: "assertion"; assertion: Assertion<Source> };

export interface NamedSource {
  name: string;
  source: Source;
}

export interface Call {
  operation: Operation;
  args: Map<string, Source>;
}

export interface Guard {
  check: Check;
  test: Source;
}

/** A step with all its names resolved. */
export interface StepNode {
  step: Step;
  /** Its place in numbered order. */
  rank: number;
  operation: Operation;
  args: Map<string, Source>;
  inputs: NamedSource[];
  uses: NamedSource[];
  loads: Call[];
  yields: { source: Source; progress?: number }[];
  guards: Guard[];
  /** The steps that its arguments name, by the name used. */
  cited: Map<string, StepNode>;
  /** It runs only if each chooser took that branch: itself, or the `control.parallel` that lists it. */
  branches: { chooser: StepNode; branch: StepNode }[];
  members: StepNode[];
  body?: StepNode;
  catches: { on: string[]; fallback: StepNode }[];
  /** A fallback or a loop's body runs only within these steps. Any other step is its own root. */
  roots: StepNode[];
  /** For a root: itself and all that may run within it. */
  family: StepNode[];
  /** For a root: the roots that must finish first. */
  after: Set<StepNode>;
  /** The loop variables that it can see, innermost last. */
  variables: string[];
}

export interface Graph {
  workflow: Workflow;
  /** In numbered order. */
  nodes: StepNode[];
  /** The roots, in the order whose result a run must give. */
  order: StepNode[];
  /** The checks with no target, each with the steps that it must come after. */
  guards: (Guard & { after: StepNode[] })[];
  /** The declared outputs or, with none declared, every name that a step binds. */
  outputs: { name: string; source: Source | undefined; port?: Port }[];
}

/** The sources that hold no others. */
export function* leavesOf(sources: Iterable<Source>): Generator<Source> {
  for (const source of sources) {
    if (source.kind === "list") yield* leavesOf(source.items);
    else if (source.kind === "map") yield* leavesOf(source.entries.values());
    else if (source.kind !== "assertion") yield source;
    else {
      const terms = source.assertion.flat().flatMap(({ left, right }) => (right ? [left, right] : [left]));
      yield* leavesOf(terms.flatMap((term) => ("name" in term ? [term.name] : [])));
    }
  }
}

export function producersOf(sources: Iterable<Source>): StepNode[] {
  return [...leavesOf(sources)].flatMap((leaf) => (leaf.kind === "result" ? [leaf.binding.node] : []));
}

/** All that a step is given. */
export function sourcesOf({ args, inputs, uses }: StepNode): Source[] {
  return [...args.values(), ...[...inputs, ...uses].map(({ source }) => source)];
}
