import { foldersOf } from "../host/mounts.ts";
import { workspaceRoot } from "../host/paths.ts";
import { misuse } from "../protocol/errors.ts";
import { folderWorkspace } from "../workspace/folder.ts";
import type { Workspace } from "../workspace/types.ts";
import { checkInstallation } from "./installation.ts";
import { defaultLogger } from "./logger.ts";
import { openSandbox } from "./sandboxes.ts";
import type { Runtime, RuntimeOptions } from "./types.ts";

export async function createRuntime<Inputs>(given: RuntimeOptions<Inputs>): Promise<Runtime> {
  checkInstallation();
  const options = given as RuntimeOptions;
  const workspace = await workspaceFor(options);
  const folders = foldersOf(options);
  const logger = options.logger ?? (await defaultLogger());
  const sandbox = await openSandbox(
    workspace.inMemory ? undefined : workspace.root,
    options,
    logger,
    Object.values(folders),
  );
  try {
    // The rest of the host loads, and checks the options, while the sandbox process starts.
    return await (await import("./open.ts")).openRuntime(workspace, folders, options, sandbox, logger);
  } catch (error) {
    await sandbox.close();
    throw error;
  }
}

async function workspaceFor(options: RuntimeOptions | undefined): Promise<Workspace> {
  const { root, files, workspaceMb } = options ?? {};
  if (files === undefined ? typeof root !== "string" : root !== undefined) {
    misuse("createRuntime needs a root, the folder that guests work on, or else files, for a workspace in memory.");
  }
  if (files === undefined) {
    if (workspaceMb !== undefined) misuse("createRuntime: workspaceMb bounds only a workspace in memory.");
    return folderWorkspace(workspaceRoot(root as string));
  }
  (await import("./schemas.ts")).checkArguments("createRuntime", [options]);
  return (await import("../workspace/memory.ts")).memoryWorkspace(files, workspaceMb);
}
