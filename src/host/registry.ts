import type { HostFunction } from "./functions.ts";

/** The embedder's host functions, and the built-in ones behind `fetch`, which load on first use. */
export class HostFunctions {
  /** The embedder's own: the exports of `safeworld:host`. */
  readonly own: ReadonlyMap<string, HostFunction>;
  readonly names: string[];

  constructor(functions: Record<string, HostFunction> = {}) {
    this.own = new Map(Object.entries(functions));
    this.names = [...this.own.keys()];
  }

  async get(name: string): Promise<HostFunction | undefined> {
    if (!name.startsWith("http.")) return this.own.get(name);
    const { HTTP_FUNCTIONS } = await import("./http/index.ts");
    return HTTP_FUNCTIONS[name];
  }
}
