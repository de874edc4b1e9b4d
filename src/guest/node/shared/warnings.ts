import { load } from "../../kernel.ts";

const given = new Set<string>();

/** Gives each warning once. One with a `code` is of a deprecation. */
export function warn(message: string, code?: string): void {
  if (given.has(code ?? message)) return;
  given.add(code ?? message);
  load<NodeJS.Process>("node/process").emitWarning(message, code && "DeprecationWarning", code);
}
