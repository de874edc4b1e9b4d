import { workspaceRoot } from "../host/paths.ts";
import { misuse } from "../protocol/errors.ts";
import { folderWorkspace } from "../workspace/folder.ts";
import { defaultLogger } from "./logger.ts";
import { openSandbox } from "./sandboxes.ts";
import type { Runtime, RuntimeOptions } from "./types.ts";

export async function createRuntime<Inputs>(given: RuntimeOptions<Inputs>): Promise<Runtime> {
  const options = given as RuntimeOptions;
  if (typeof options?.root !== "string") misuse("createRuntime needs a root: the folder that guests work on.");
  const root = workspaceRoot(options.root);
  const logger = options.logger ?? (await defaultLogger());
  const sandbox = await openSandbox(root, options, logger);
  try {
    // The rest of the host loads, and checks the options, while the sandbox process starts.
    return await (await import("./open.ts")).openRuntime(folderWorkspace(root), options, sandbox, logger);
  } catch (error) {
    await sandbox.close();
    throw error;
  }
}
