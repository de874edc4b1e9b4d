import path from "node:path";
import { patternsFor } from "../gate/compile.ts";
import { defaultGate } from "../gate/default.ts";
import { withHiddenFiles } from "../gate/hidden.ts";
import type { Policy } from "../gate/index.ts";
import type { Gate } from "../gate/types.ts";
import type { HostFunction } from "../host/functions.ts";
import { refuseExposing } from "../host/mounts.ts";
import { inWorkspace } from "../host/paths.ts";
import { readSource } from "../host/source.ts";
import { SafeworldError } from "../protocol/errors.ts";
import type { Folders } from "../protocol/job.ts";
import { named } from "../util/words.ts";
import { DISK_FILES } from "../workspace/host-files.ts";

/** A policy's text has a line break, or opens with a key, a brace or a header. No path that people use does. */
const TEXT = /\n|^\s*(\{|\w+:\s|@DOC\s)/;
const YON_HEADER = /^\ufeff?[ \t]*@DOC\b/m;

/** Where one of the host's files lies in the workspace: both a link to it, and what that leads to. */
export function placesOf(file: string, root: string): string[] {
  const { realPath } = DISK_FILES;
  const both = new Set([realPath(file), path.join(realPath(path.dirname(file)), path.basename(file))]);
  return [...both].flatMap((one) => inWorkspace(root, one) ?? []);
}

/** The gate for a runtime. It guards the policy's own file and the state, where those lie in the workspace. */
export async function loadGate(
  policy: Policy | string | undefined,
  root: string,
  state: string[],
  folders: Folders,
): Promise<Gate> {
  const file = typeof policy === "string" && !TEXT.test(policy) ? path.resolve(policy) : undefined;
  const own = file ? placesOf(file, root) : [];
  const protect = [...new Set([...state.flatMap((folder) => inWorkspace(root, folder) ?? []), ...own])].filter(
    (at) => at !== ".",
  );
  if (policy === undefined) return defaultGate({ protect });
  const { createGate } = await import("../gate/index.ts");
  if (typeof policy !== "string") return createGate(policy, { protect });
  const text = file ? readSource(DISK_FILES, file).text : policy;
  if (!YON_HEADER.test(text) && !/\.yon$/i.test(file ?? "")) {
    const gate = createGate(text, { protect });
    const holdsKeys = gate.spec.http?.some(({ headers }) => headers.some(([, template]) => template === null));
    if (holdsKeys && file) refuseExposing(folders, DISK_FILES.realPath(file), "the policy, which has a key in it");
    return holdsKeys ? withHiddenFiles(gate, own) : gate;
  }
  const { parseYonPolicy } = await import("../formats/yon/index.ts");
  return createGate(parseYonPolicy(text), { protect });
}

/** Throws for a deny or prompt rule that is meant for a server or a host function, and could never match a call to it. */
export function refuseIneffectiveRules({ spec }: Gate, functions: Record<string, HostFunction> = {}): void {
  const namespaceOf = (action: string): string => action.replace(/\..*|[_-]/g, "").toLowerCase();
  const covering = (actions: string[]): Set<string> => new Set(actions.flatMap((name) => patternsFor(name, ".")));
  const actions = Object.values(functions).map(({ action }) => action);
  const offered = covering(actions);
  const declared = covering(spec.actions.map(([name]) => name));
  const withResource = covering(Object.values(functions).flatMap(({ action, resource }) => (resource ? action : [])));
  for (const { action, verdict, resource, glob } of spec.rules) {
    if (verdict === "allow" || /^(?:fs\.|http\.|ai\.|\*$)/.test(action)) continue;
    const refuse = (why: string): never => {
      throw new SafeworldError("INVALID_FILE", `The policy's ${verdict} rule on '${action}' ${why}`);
    };
    if (offered.has(action) && !withResource.has(action) && glob && resource !== "*") {
      const advice = "Remove the rule's resource, or give the host function a resource(input). An MCP tool has none.";
      refuse(`would never apply: it is for '${resource}', and calls of that action name no resource. ${advice}`);
    }
    if (offered.has(action) || declared.has(action)) continue;
    const meant = actions.filter((name) => name.includes(".") && namespaceOf(name) === namespaceOf(action));
    if (meant.length > 0) refuse(`covers no action. Name one of ${named(meant, 40)}, or declare it under actions.`);
  }
}
