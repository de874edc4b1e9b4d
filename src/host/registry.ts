import type { ZodType } from "zod";
import { patternsFor } from "../gate/compile.ts";
import type { Gate } from "../gate/types.ts";
import { EFFECT_METHODS, httpAction } from "../protocol/http.ts";
import { type HostFunction, isZodSchema, type JsonSchema, type RegisteredFunction } from "./functions.ts";

const COVER_HTTP_EFFECTS = new Set(EFFECT_METHODS.flatMap((method) => patternsFor(httpAction(method), ".")));

/** The embedder's host functions and its servers' tools, and the built-in ones behind `fetch`, which load on first use. */
export class HostFunctions {
  /** All but the built-in ones: what `safeworld:host` offers. */
  readonly own: ReadonlyMap<string, RegisteredFunction>;
  readonly names: string[];

  constructor(functions: Record<string, RegisteredFunction> = {}) {
    this.own = new Map(Object.entries(functions));
    this.names = [...this.own.keys()];
  }

  /** Whether any actor could plan an effect: one of these, or a request that a rule lets through. */
  hasEffects({ spec }: Gate): boolean {
    return (
      this.own.values().some((declared) => "effect" in declared) ||
      spec.rules.some(({ action, verdict }) => verdict !== "deny" && COVER_HTTP_EFFECTS.has(action))
    );
  }

  async get(name: string): Promise<RegisteredFunction | undefined> {
    const own = this.own.get(name);
    if (own || !name.startsWith("http.")) return own;
    const { HTTP_FUNCTIONS } = await import("./http/index.ts");
    return HTTP_FUNCTIONS[name];
  }
}

export async function register(functions: Record<string, HostFunction> = {}): Promise<HostFunctions> {
  const registered: [string, RegisteredFunction][] = [];
  for (const [name, declared] of Object.entries(functions)) {
    const { input, output } = declared;
    registered.push([name, { ...declared, input: await asZod(input), output: output && (await asZod(output)) }]);
  }
  return new HostFunctions(Object.fromEntries(registered));
}

async function asZod(schema: ZodType | JsonSchema): Promise<ZodType> {
  return isZodSchema(schema) ? schema : (await import("./json-schema.ts")).fromJsonSchema(schema);
}
