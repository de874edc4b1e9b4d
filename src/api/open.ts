import path from "node:path";
import type { Logger } from "../host/environment.ts";
import { defaultStateHome, realPath, stateFolder } from "../host/paths.ts";
import { misuse } from "../protocol/errors.ts";
import { type OpenCore, openCore } from "../run/core.ts";
import type { Sandbox } from "../sandbox/types.ts";
import type { Workspace } from "../workspace/types.ts";
import { check, run } from "./front-ends.ts";
import { loadGate } from "./policy.ts";
import { checkArguments } from "./schemas.ts";
import type { Runtime, RuntimeMethods, RuntimeOptions } from "./types.ts";

export async function openRuntime(
  workspace: Workspace,
  options: RuntimeOptions,
  sandbox: Sandbox,
  logger: Logger,
): Promise<Runtime> {
  checkArguments("createRuntime", [options]);
  const { functions, approve, policy, limits, ledgerMb } = options;
  const { root } = workspace;
  const home = realPath(path.resolve(options.state ?? defaultStateHome()));
  const state = stateFolder(home, root);
  const gate = await loadGate(policy, root, [home, state]);
  const core = await openCore({ workspace, state, gate, sandbox, logger, limits, functions, approve, ledgerMb });
  const { recovered, close } = core;
  return { ...methodsOf(core, sandbox), root, state, gate, recovered, close, [Symbol.asyncDispose]: close };
}

const scheduler = (): Promise<typeof import("../formats/pia/loop/index.ts")> => import("../formats/pia/loop/index.ts");

type AsyncMethods = Omit<RuntimeMethods, "workbench">;

/** Every call passes through here: its arguments are checked, and `close()` waits for it. */
function methodsOf(core: OpenCore, sandbox: Sandbox): RuntimeMethods {
  const workbenches = new WeakSet<object>();
  const { recover: _, ...plans } = core.plans;
  const unchecked: AsyncMethods = {
    ...plans,
    agents: async ({ scope } = {}) => (await import("../formats/markdown/discovery.ts")).listAgents(core.root, scope),
    spawn: async (options) => (await import("../formats/markdown/index.ts")).spawnAgent(core, options),
    loop: async (folder, options = {}) => (await scheduler()).openLoop(core, folder, options),
    steer: async (name, order) => (await scheduler()).steer(core, name, order),
    emit: async (channel) => (await scheduler()).emit(core.agents, channel),
    tools: async (options = {}) => (await import("../tools/toolbox.ts")).openToolbox(core, options),
    run: (options) => run(core, options),
    check: (...files) => check(core, files),
    doctor: () => sandbox.diagnose(),
  };
  const checked = Object.entries(unchecked).map(([name, method]) => [
    name,
    (...args: ({ workbench?: object } | undefined)[]) =>
      core.hold(async () => {
        checkArguments(name as keyof AsyncMethods, args);
        // Another runtime's would publish this one's changes into the other's ledger.
        if (args[0]?.workbench && !workbenches.has(args[0].workbench)) {
          misuse(`${name}: options.workbench must come from this runtime's workbench().`);
        }
        return Reflect.apply(method, undefined, args);
      }),
  ]);
  return {
    ...(Object.fromEntries(checked) as AsyncMethods),
    workbench(...args) {
      checkArguments("workbench", args);
      const workbench = core.startTask({ actor: "script", title: args[0]?.title ?? "a workbench" }).workbench;
      workbenches.add(workbench);
      return workbench;
    },
  };
}
