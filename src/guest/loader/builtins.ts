import { HOST_MODULE } from "../../protocol/module-calls.ts";
import { load } from "../kernel.ts";

export function isBuiltinId(id: string): boolean {
  return !id.startsWith("/");
}

/** The exports of a `node:` module, or of the host's. */
export function builtin(id: string): Record<string, unknown> {
  return id === HOST_MODULE
    ? load("kernel/host-functions").functions
    : load(`node/${id.replace("node:", "").replaceAll("/", ".")}`);
}
