import type { ZodType } from "zod";
import { type HostFunction, isZodSchema, type JsonSchema, type RegisteredFunction } from "./functions.ts";

/** The embedder's host functions and its servers' tools, and the built-in ones behind `fetch`, which load on first use. */
export class HostFunctions {
  /** All but the built-in ones: what `safeworld:host` offers. */
  readonly own: ReadonlyMap<string, RegisteredFunction>;
  readonly names: string[];

  constructor(functions: Record<string, RegisteredFunction> = {}) {
    this.own = new Map(Object.entries(functions));
    this.names = [...this.own.keys()];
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
