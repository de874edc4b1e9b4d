import type { Logger } from "../host/environment.ts";
import { refuseExposing } from "../host/mounts.ts";
import { resume } from "../plans/resume.ts";
import { misuse } from "../protocol/errors.ts";
import type { Folders } from "../protocol/job.ts";
import { type OpenCore, openCore } from "../run/core.ts";
import type { Sandbox } from "../sandbox/types.ts";
import { asBuffer } from "../util/bytes.ts";
import { folderWorkspace } from "../workspace/folder.ts";
import { check, run } from "./front-ends.ts";
import { openInterpreter } from "./interpreter.ts";
import { loadGate, refuseIneffectiveRules } from "./policy.ts";
import { checkArguments } from "./schemas.ts";
import { placeState } from "./state.ts";
import type { Runtime, RuntimeMethods, RuntimeOptions } from "./types.ts";

export async function openRuntime(
  folder: string | undefined,
  folders: Folders,
  options: RuntimeOptions,
  sandbox: Sandbox,
  logger: Logger,
): Promise<Runtime> {
  checkArguments("createRuntime", [options]);
  const { functions, servers, approve, policy, limits, ledgerMb, files = {}, workspaceMb } = options;
  const workspace =
    folder === undefined
      ? (await import("../workspace/memory.ts")).memoryWorkspace(files, workspaceMb)
      : folderWorkspace(folder);
  const { root, volume } = workspace;
  const [state, guarded] = placeState(workspace, options.state);
  if (!workspace.inMemory) refuseExposing(folders, root, "the workspace");
  for (const place of guarded) refuseExposing(folders, place, "the state folder");
  const own = { gate: await loadGate(policy, root, guarded, folders), functions, close: undefined };
  const granted =
    servers === undefined
      ? own
      : await (await import("./servers.ts")).addServers(servers, own, { root, state, folders });
  const { gate } = granted;
  const setting = {
    workspace,
    folders,
    state,
    gate,
    sandbox,
    logger,
    limits,
    functions: granted.functions,
    approve,
    ledgerMb,
  };
  let core: OpenCore;
  try {
    refuseIneffectiveRules(gate, granted.functions);
    core = await openCore(setting);
  } catch (error) {
    await granted.close?.();
    throw error;
  }
  const { recovered } = core;
  // A commit that is under way still needs its servers.
  const close = (): Promise<void> => core.close().finally(granted.close);
  return { ...methodsOf(core, sandbox), root, volume, state, gate, recovered, close, [Symbol.asyncDispose]: close };
}

const scheduler = (): Promise<typeof import("../formats/pia/loop/index.ts")> => import("../formats/pia/loop/index.ts");

type AsyncMethods = Omit<RuntimeMethods, "workbench" | "interpreter">;

/** Every call passes through here: its arguments are checked, and `close()` waits for it. */
function methodsOf(core: OpenCore, sandbox: Sandbox): RuntimeMethods {
  const workbenches = new WeakSet<object>();
  // Another runtime's would publish this one's changes into the other's ledger.
  const requireOwn = (method: string, workbench: object | undefined): void => {
    if (workbench && !workbenches.has(workbench)) {
      misuse(`${method}: options.workbench must come from this runtime's workbench().`);
    }
  };
  const { recover: _, ...plans } = core.plans;
  const unchecked: AsyncMethods = {
    ...plans,
    agents: async ({ scope } = {}) =>
      (await import("../formats/markdown/discovery.ts")).listAgents(core.workspace, scope),
    spawn: async (options) => (await import("../formats/markdown/index.ts")).spawnAgent(core, options),
    loop: async (folder, options = {}) => (await scheduler()).openLoop(core, folder, options),
    steer: async (name, order) => (await scheduler()).steer(core, name, order),
    emit: async (channel) => (await scheduler()).emit(core.agents, channel),
    tools: async (options = {}) => (await import("../tools/toolbox.ts")).openToolbox(core, options),
    run: (options) => run(core, options),
    readFile: async (file, { plan } = {}) =>
      (await import("../plans/read-file.ts")).readWorkspaceFile(core.environment, file, plan),
    writeFile: async (file, content) =>
      (await import("../commit/upload.ts")).upload(core.workspace, file, asBuffer(content)),
    check: (...files) => check(core, files),
    doctor: () => sandbox.diagnose(),
  };
  const checked = Object.entries(unchecked).map(([name, method]) => [
    name,
    (...args: ({ workbench?: object } | undefined)[]) =>
      core.hold(async () => {
        checkArguments(name as keyof AsyncMethods, args);
        requireOwn(name, args[0]?.workbench);
        return Reflect.apply(method, undefined, args);
      }),
  ]);
  return {
    ...(Object.fromEntries(checked) as AsyncMethods),
    interpreter(...args) {
      checkArguments("interpreter", args);
      const [options = {}] = args;
      requireOwn("interpreter", options.workbench);
      const { actor = "script" } = options;
      const { workbench } = core.startTask({ actor, title: "an interpreter", workbench: options.workbench });
      workbenches.add(workbench);
      return openInterpreter(core, options, workbench);
    },
    workbench(...args) {
      checkArguments("workbench", args);
      const { from, title } = args[0] ?? {};
      const workbench =
        from === undefined
          ? core.startTask({ actor: "script", title: title ?? "a workbench" }).workbench
          : resume(core.environment, from, title);
      workbenches.add(workbench);
      return workbench;
    },
  };
}
