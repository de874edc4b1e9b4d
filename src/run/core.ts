import type { Gate } from "../gate/types.ts";
import type { Environment, Logger } from "../host/environment.ts";
import type { HostFunction } from "../host/functions.ts";
import { overlaid, resolveLimits } from "../host/limits.ts";
import { type Approve, Approver } from "../host/prompts.ts";
import { register } from "../host/registry.ts";
import { IN_MEMORY } from "../ledger/database.ts";
import { openLedger } from "../ledger/open.ts";
import { LedgerBound } from "../plans/bound.ts";
import { openPlans, type Plans } from "../plans/index.ts";
import { SafeworldError } from "../protocol/errors.ts";
import type { Folders } from "../protocol/job.ts";
import type { Limits } from "../protocol/limits.ts";
import type { Sandbox } from "../sandbox/types.ts";
import { digestOf } from "../util/digest.ts";
import type { Workspace } from "../workspace/types.ts";
import { type AgentLedger, agentLedger } from "./agent-ledger.ts";
import { execute } from "./execute.ts";
import { CellRunner } from "./interpreter.ts";
import { Task, type TaskOptions } from "./task.ts";
import type { Execution, Outcome } from "./types.ts";

export interface CoreSetting {
  workspace: Workspace;
  folders: Folders;
  state: string;
  gate: Gate;
  sandbox: Sandbox;
  logger: Logger;
  limits: Partial<Limits> | undefined;
  functions: Record<string, HostFunction> | undefined;
  approve: Approve | undefined;
  ledgerMb?: number;
}

/** What scripts, tools, agents and workflows are built on. */
export interface Core extends Pick<Environment, "workspace" | "gate" | "logger" | "functions" | "chosenLimits"> {
  /** The same as `workspace.root`. */
  readonly root: string;
  readonly folders: Folders;
  readonly plans: Plans;
  readonly agents: AgentLedger;
  startTask<Event = never>(options: TaskOptions<Event>): Task<Event>;
  /** An interpreter, which closes with the runtime at the latest. */
  openCells(): CellRunner;
  /** Runs `cleanUp` when the runtime closes, before the sandbox and the ledger do. Returns a way to cancel that. */
  onClose(cleanUp: () => void | Promise<void>): () => void;
}

export interface OpenCore extends Core {
  /** What was done at start-up about a commit or an undo that had been killed. */
  readonly recovered: readonly string[];
  readonly environment: Environment;
  /** Aborted as the runtime begins to close. */
  readonly closing: AbortSignal;
  /** Keeps the ledger open until `work` is done. It is refused once the runtime has begun to close. */
  hold<T>(work: () => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

/** Opens the ledger, and finishes whatever a killed commit left half done. */
export async function openCore({
  sandbox,
  folders,
  functions,
  approve,
  ledgerMb,
  ...setting
}: CoreSetting): Promise<OpenCore> {
  const { workspace, state, gate } = setting;
  const { root } = workspace;
  const registered = await register(functions);
  const chosenLimits = overlaid(setting.limits);
  const limits = resolveLimits(chosenLimits);
  const { ledger, claim } = openLedger(workspace, state);
  const closing = new AbortController();
  const approver = new Approver(approve, gate, ledger, limits.waitMs, closing.signal);
  const environment: Environment = {
    ...setting,
    limits,
    chosenLimits,
    ledger,
    approver,
    functions: registered,
  };
  const machinery = {
    environment,
    sandbox,
    folders,
    policy: digestOf(JSON.stringify(gate.spec)),
    plansEffects: registered.hasEffects(gate),
  };
  const plans = openPlans(environment, closing.signal);
  const bound = new LedgerBound(environment, ledgerMb);
  const cleanUps = new Set<() => void | Promise<void>>();
  const underWay = new Set<Promise<unknown>>();
  let closed: Promise<void> | undefined;
  const track = <T>(work: Promise<T>): Promise<T> => {
    underWay.add(work);
    return work.finally(() => underWay.delete(work));
  };
  const closeLedger = async (): Promise<void> => {
    await Promise.allSettled(underWay);
    await bound.close();
    ledger.close();
    claim?.[Symbol.dispose]();
  };
  const close = async (): Promise<void> => {
    closing.abort(new Error("the runtime was closed"));
    await Promise.allSettled(Array.from(cleanUps, async (cleanUp) => cleanUp()));
    await Promise.all([sandbox.close(), closeLedger()]);
  };
  const run = (execution: Execution): Promise<Outcome> =>
    track(execute(machinery, execution).finally(() => bound.checkSoon()));
  const recovered = state === IN_MEMORY ? [] : await plans.recover();
  for (const note of recovered) setting.logger.warn({ note }, "recovered from a crash");
  return {
    workspace,
    root,
    folders,
    gate,
    logger: setting.logger,
    functions: environment.functions,
    chosenLimits,
    plans,
    agents: agentLedger(environment),
    recovered,
    environment,
    startTask: (options) => new Task(environment, run, options),
    openCells() {
      const closeCells = (): Promise<void> => cells.close();
      const cells = new CellRunner(sandbox, () => cleanUps.delete(closeCells));
      cleanUps.add(closeCells);
      return cells;
    },
    onClose(cleanUp) {
      cleanUps.add(cleanUp);
      return () => cleanUps.delete(cleanUp);
    },
    closing: closing.signal,
    hold: (work) =>
      closed ? Promise.reject(new SafeworldError("BAD_USAGE", "The runtime is closed.")) : track(work()),
    close: () => (closed ??= close()),
  };
}
