import { load } from "../kernel.ts";

const given = new Set<string>();

/** Gives each warning once. One with a `code` is of a deprecation. */
export function warn(message: string, code?: string): void {
  if (given.has(message)) return;
  given.add(message);
  load<NodeJS.Process>("node/process").emitWarning(message, code && "DeprecationWarning", code);
}
