import { holds } from "../assertion.ts";
import { access } from "../values.ts";
import type { Binding, Call, Source, StepNode } from "./types.ts";

/** The values at hand. A skipped step has no result. */
export interface Scope {
  variables: ReadonlyMap<string, unknown>;
  results: ReadonlyMap<StepNode, unknown>;
  loaded?: ReadonlyMap<Call, unknown>;
}

/** Undefined if every step that binds the name was skipped. */
export function boundValue(binding: Binding, results: Scope["results"]): unknown {
  let latest: Binding | undefined = binding;
  while (latest && !results.has(latest.node)) latest = latest.previous;
  return latest && results.get(latest.node);
}

/** What is missing is null. */
export function evaluate(source: Source, scope: Scope): unknown {
  switch (source.kind) {
    case "literal":
      return source.value;
    case "variable":
      return access(scope.variables.get(source.name), source.path);
    case "result":
      return access(boundValue(source.binding, scope.results), source.path);
    case "load":
      return scope.loaded?.get(source.call) ?? null;
    case "list":
      return source.items.map((item) => evaluate(item, scope));
    case "map":
      return evaluateAll(source.entries, scope);
    case "assertion":
      return holds(source.assertion, (name) => evaluate(name, scope));
  }
}

export function evaluateAll(entries: Iterable<[string, Source]>, scope: Scope): Record<string, unknown> {
  return Object.fromEntries(Array.from(entries, ([key, source]) => [key, evaluate(source, scope)]));
}
