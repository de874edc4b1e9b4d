import { natives } from "../../kernel.ts";

const { Module, Instance } = natives.webAssembly();
const TYPES: Record<string, number> = { i: 0x7f, j: 0x7e };

const adapters = new Map<string, object>();

/** A module that exports its one import. */
function adapterFor(signature: string): object {
  const lists = signature
    .split(":")
    .flatMap((types) => [types.length, ...Array.from(types, (type) => TYPES[type] ?? 0)]);
  const header = [0, 97, 115, 109, 1, 0, 0, 0];
  const types = [1, lists.length + 2, 1, 0x60, ...lists];
  const imports = [2, 5, 1, 0, 0, 0, 0];
  const exports = [7, 4, 1, 0, 0, 0];
  return new Module(Uint8Array.from([...header, ...types, ...imports, ...exports]));
}

/** A function that a table will take. In a signature such as `ij:i`, `i` has 32 bits and `j` has 64. */
export function asWasmFunction(signature: string, body: (...args: never[]) => unknown): unknown {
  const adapter = adapters.get(signature) ?? adapterFor(signature);
  adapters.set(signature, adapter);
  return new Instance(adapter, { "": { "": body } }).exports[""];
}
