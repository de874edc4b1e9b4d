import path from "node:path";
import { loopApi } from "./agents/loop/api.ts";
import { type AgentOptions, agentApi } from "./agents/markdown/api.ts";
import { type CheckResult, check, isScript, runFrontEnd } from "./api/front-ends.ts";
import { defaultLogger } from "./api/logger.ts";
import { checkRunOptions, checkRuntimeOptions, type RuntimeOptions } from "./api/options.ts";
import { loadGate } from "./api/policy.ts";
import { openSandbox } from "./api/sandboxes.ts";
import type { OpenCore } from "./core/index.ts";
import { withLimits } from "./core/limits.ts";
import { defaultStateHome, realPath, stateFolder, workspaceRoot } from "./core/paths.ts";
import type { Plans } from "./core/plans/index.ts";
import type { RunOptions, RunResult } from "./core/types.ts";
import type { Workbench } from "./core/workbench.ts";
import type { Gate } from "./gate/types.ts";
import { misuse } from "./protocol/errors.ts";
import { DEFAULT_LIMITS } from "./protocol/limits.ts";
import type { Diagnosis, Sandbox } from "./sandbox/types.ts";
import { toolApi } from "./tools/api.ts";

type FrontEndApis = ReturnType<typeof agentApi> & ReturnType<typeof loopApi> & ReturnType<typeof toolApi>;

export interface Runtime extends Omit<Plans, "recover">, FrontEndApis, AsyncDisposable {
  /** The workspace's real path. */
  readonly root: string;
  /** The folder that holds this workspace's ledger. */
  readonly state: string;
  readonly gate: Gate;
  /** What was done at start-up about a commit or an undo that had been killed. */
  readonly recovered: readonly string[];
  /** Runs a script, an agent or a workflow. A guest's failure is a result, never a rejection. */
  run(options: RunOptions & AgentOptions): Promise<RunResult>;
  /** A copy-on-write view of the workspace that lasts from one run to the next. */
  workbench(options?: { title?: string }): Workbench;
  /** Judges agent, workflow and policy files. */
  check(...files: string[]): Promise<CheckResult>;
  /** Says which layers of confinement are on. */
  doctor(): Promise<Diagnosis>;
  /** Ends the runs under way with `ABORTED`, and lets a commit finish. Plans stay in the ledger. */
  close(): Promise<void>;
}

export async function createRuntime<Inputs>(given: RuntimeOptions<Inputs>): Promise<Runtime> {
  const options = given as RuntimeOptions;
  checkRuntimeOptions(options);
  const limits = withLimits(DEFAULT_LIMITS, options.limits);
  const root = workspaceRoot(options.root);
  const home = realPath(path.resolve(options.state ?? defaultStateHome()));
  const state = stateFolder(home, root);
  const logger = options.logger ?? (await defaultLogger());
  const sandbox = await openSandbox(root, options, logger);
  try {
    // The rest of the host loads while the sandbox process starts.
    const coreModule = await import("./core/index.ts");
    const gate = await loadGate(options.policy, root, [home, state]);
    const { functions, approve, policy } = options;
    const setting = { root, state, gate, hasPolicy: policy !== undefined, sandbox, logger, limits, functions, approve };
    return expose(await coreModule.openCore(setting), coreModule, sandbox);
  } catch (error) {
    await sandbox.close();
    throw error;
  }
}

function expose(core: OpenCore, { runScript, Workbench }: typeof import("./core/index.ts"), sandbox: Sandbox): Runtime {
  const { root, state, gate, recovered, close } = core;
  const { recover: _, ...plans } = core.plans;
  const workbenches = new WeakSet<Workbench>();
  return {
    ...held(core, plans),
    ...agentApi(core),
    ...loopApi(core),
    ...toolApi(core),
    root,
    state,
    gate,
    recovered,
    run: (options) =>
      core.hold(async () => {
        checkRunOptions(options);
        if (options.workbench !== undefined && !workbenches.has(options.workbench)) {
          misuse("The option workbench must come from this runtime's workbench().");
        }
        return isScript(options) ? runScript(core, options) : runFrontEnd(core, options);
      }),
    workbench({ title = "a workbench" } = {}) {
      const workbench = new Workbench(core, { actor: "script", title });
      workbenches.add(workbench);
      return workbench;
    },
    check: (...files) => core.hold(() => check(core, files)),
    doctor: () => core.hold(() => sandbox.diagnose()),
    close,
    [Symbol.asyncDispose]: close,
  };
}

/** The same methods, each of which `close()` waits for. */
function held<Methods extends Record<string, (...args: never[]) => Promise<unknown>>>(
  core: OpenCore,
  methods: Methods,
): Methods {
  const wrapped = Object.entries(methods).map(([name, method]) => [
    name,
    (...args: never[]) => core.hold(() => method(...args)),
  ]);
  return Object.fromEntries(wrapped);
}
