// An MCP client tells its model where the project really is, and the model uses that path.
import { GUEST_ROOT } from "../protocol/changes.ts";
import { isWithin } from "../util/paths.ts";
import type { ToolName } from "./definitions.ts";

/** Whether a path under `root` can only be meant as the host's. */
function isUnmistakable(root: string): boolean {
  return root !== "/" && !isWithin(root, GUEST_ROOT);
}

/** A file tool's arguments, with `/workspace` for the real path wherever one starts with it. */
export function inGuestTerms(root: string, tool: ToolName, input: unknown): unknown {
  const translated: Record<string, unknown> = { ...(input as object) };
  for (const key of isUnmistakable(root) ? ["path", tool === "find" ? "pattern" : "glob"] : []) {
    const given = translated[key];
    if (typeof given === "string" && isWithin(given, root)) {
      translated[key] = GUEST_ROOT + given.slice(root.length);
    }
  }
  return translated;
}

/** Code is not rewritten, so a call that mentions the real path is told that nothing of the project is there. */
export function realPathNote(root: string, input: unknown): string {
  const { command, code = command ?? "" } = input as { command?: string; code?: string };
  const isMentioned = isUnmistakable(root) && new RegExp(`(?<![\\w./-])${RegExp.escape(root)}(?![\\w.-])`).test(code);
  return isMentioned ? `\n\n[The project is at ${GUEST_ROOT} here. A path under ${root} does not reach it.]` : "";
}
