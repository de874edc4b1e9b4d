import { BUILT_IN_ACTORS } from "../gate/governance.ts";
import { inWorkspace } from "../host/paths.ts";
import type { Workspace } from "../workspace/types.ts";

export const PROJECT = "project:";

/**
 * The host assigns identity. A file is trusted with its own name only if the host named it from outside the workspace,
 * where no guest can write, and never with a name that means someone else.
 */
export function actorFor({ root, hostFiles }: Workspace, file: string, name: string): string {
  const fromProject = [file, hostFiles.realPath(file)].some((each) => inWorkspace(root, each) !== undefined);
  const taken = BUILT_IN_ACTORS.has(name) || name === "script" || /[:>]/.test(name);
  return fromProject || taken ? PROJECT + name : name;
}
