import path from "node:path";
import { inWorkspace, realPath } from "../core/paths.ts";
import { readSource } from "../core/source.ts";
import { defaultGate } from "../gate/default.ts";
import type { Policy } from "../gate/index.ts";
import type { Gate } from "../gate/types.ts";

/** YAML text has a line break, or opens with a key or a brace. No path that people use does. */
const YAML_TEXT = /\n|^\s*(\{|\w+:\s)/;

/** The gate for a runtime. It guards the policy's own file and the state, where those lie in the workspace. */
export async function loadGate(policy: Policy | string | undefined, root: string, state: string[]): Promise<Gate> {
  const file = typeof policy === "string" && !YAML_TEXT.test(policy) ? path.resolve(policy) : undefined;
  // Both a link to the policy and what it leads to.
  const own = file ? [...state, realPath(file), path.join(realPath(path.dirname(file)), path.basename(file))] : state;
  const protect = [...new Set(own.flatMap((guarded) => inWorkspace(root, guarded) ?? []))].filter((at) => at !== ".");
  if (policy === undefined) return defaultGate({ protect });
  const { createGate } = await import("../gate/index.ts");
  if (!file) return createGate(policy, { protect });
  const { text } = readSource(file);
  if (path.extname(file).toLowerCase() !== ".yon") return createGate(text, { protect });
  const { parseYonPolicy } = await import("../workflow/index.ts");
  return createGate(parseYonPolicy(text), { protect });
}
