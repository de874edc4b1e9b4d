import { foldersOf } from "../host/mounts.ts";
import { workspaceRoot } from "../host/paths.ts";
import { misuse } from "../protocol/errors.ts";
import { checkInstallation } from "./installation.ts";
import { defaultLogger } from "./logger.ts";
import { openSandbox } from "./sandboxes.ts";
import type { Runtime, RuntimeOptions } from "./types.ts";

export async function createRuntime<Inputs>(given: RuntimeOptions<Inputs>): Promise<Runtime> {
  checkInstallation();
  const options = given as RuntimeOptions;
  const root = rootOf(options);
  const folders = foldersOf(options);
  const logger = options.logger ?? (await defaultLogger());
  const sandbox = await openSandbox(root, options, logger, Object.values(folders));
  try {
    // The rest of the host loads, and checks the options, while the sandbox process starts.
    return await (await import("./open.ts")).openRuntime(root, folders, options, sandbox, logger);
  } catch (error) {
    await sandbox.close();
    throw error;
  }
}

/** Undefined for a workspace in memory. */
function rootOf(options: RuntimeOptions | undefined): string | undefined {
  const { root, files, workspaceMb } = options ?? {};
  if (files === undefined ? typeof root !== "string" : root !== undefined) {
    misuse("createRuntime needs a root, the folder that guests work on, or else files, for a workspace in memory.");
  }
  if (root === undefined) return undefined;
  if (workspaceMb !== undefined) misuse("createRuntime: workspaceMb bounds only a workspace in memory.");
  return workspaceRoot(root);
}
