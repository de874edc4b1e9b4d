import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import pLimit, { type LimitFunction } from "p-limit";
import { inspect } from "../../commit/inspect.ts";
import { mayMount } from "../../gate/derived.ts";
import type { Gate, NamedCommand } from "../../gate/types.ts";
import type { Environment } from "../../host/environment.ts";
import { misuse } from "../../protocol/errors.ts";
import { findBubblewrap } from "../../sandbox/host/launch.ts";
import { printableLine } from "../../util/printable.ts";
import { clipped, named } from "../../util/words.ts";
import { openPlan, type Plan, refuseIfClosed } from "../plan.ts";
import { staleness } from "../stale.ts";
import { notRun, runConfined, unavailable } from "./confined.ts";
import { Layer } from "./layer.ts";
import { machineView } from "./mounts.ts";
import type { Trial, TryOptions } from "./types.ts";

const DEFAULT_TIMEOUT_MS = 600_000;
/** A real program may use every core, so the others wait their turn. No one runtime can take all the turns. */
const AT_ONCE = Math.max(2, os.availableParallelism());
const inTurn = pLimit(AT_ONCE + 1);
const ownTurns = new WeakMap<Environment, LimitFunction>();

/** Runs a real command on the workspace as a plan would leave it. With no plan, on the workspace as it is. */
export async function tryPlan(environment: Environment, id: string | null, options: TryOptions): Promise<Trial> {
  const command = commandOf(environment.gate, options);
  const plan = id === null ? undefined : await openPlan(environment, id);
  if (plan) refuseIfClosed(environment, plan);
  const inOwnTurn = ownTurns.get(environment) ?? pLimit(AT_ONCE);
  ownTurns.set(environment, inOwnTurn);
  const trial = await inOwnTurn(() => inTurn(() => run(environment, plan, { ...options, ...command })));
  const { actor = "host", name = clipped(command.command.join(" "), 200) } = options;
  const { error } = trial;
  const entry = { kind: "try", actor, plan: plan?.record.id, resource: name, outcome: error ? "failed" : "ok" };
  environment.ledger.audit({ ...entry, reason: error?.message }, environment.gate);
  return trial;
}

function commandOf({ spec }: Gate, { name, command, toolchains, timeoutMs }: TryOptions): NamedCommand {
  if ((name === undefined) === (command === undefined)) misuse("try needs exactly one of command and name.");
  if (command) return { command, toolchains, timeoutMs };
  const commands = new Map(spec.commands);
  const found = commands.get(name as string);
  if (found)
    return {
      ...found,
      toolchains: [...(found.toolchains ?? []), ...(toolchains ?? [])],
      timeoutMs: timeoutMs ?? found.timeoutMs,
    };
  misuse(
    `The policy has no command '${printableLine(name as string)}'. It has ${named([...commands.keys()]) || "none"}.`,
  );
}

async function run(
  environment: Environment,
  plan: Plan | undefined,
  options: TryOptions & NamedCommand,
): Promise<Trial> {
  const { workspace, state } = environment;
  const { toolchains = [], timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  const root = workspace.inMemory ? undefined : workspace.root;
  const view = machineView({ root, state, toolchains });
  const bubblewrap = findBubblewrap();
  if (!bubblewrap) return unavailable("There is no bwrap on the PATH");
  const changes = plan?.contents.changes ?? [];
  // The plan's files would lie over a person's edits, and the command would judge what no commit will make.
  const inspection = await inspect(workspace, changes, plan?.contents.reads);
  const stale = staleness({ ...inspection, changedInputs: [] });
  if (stale) return notRun(stale);

  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "safeworld-try-"));
  try {
    const top = path.join(folder, "layer");
    fs.mkdirSync(top);
    const layer = new Layer(environment, top, hider(environment, plan, options.reader));
    await layer.fill(changes);
    const layers = root ? [root, top] : [top];
    return await runConfined({ ...options, bubblewrap, folder, layers, covers: layer.covers, view, timeoutMs });
  } finally {
    await fs.promises.rm(folder, { recursive: true, force: true });
  }
}

/** The plan's code runs in the command, so it sees no secret, and nothing that a rule keeps from the plan's authors. */
function hider(
  environment: Environment,
  plan: Plan | undefined,
  reader: string | undefined,
): (path: string) => boolean {
  const gate = plan?.gate ?? environment.gate;
  const proposers = (plan?.contents.changes ?? []).flatMap(({ actors }) => actors);
  const authors = [...new Set([plan?.record.actor ?? reader ?? "host", ...proposers])];
  return (resource) =>
    (reader !== undefined && gate.check({ actor: reader, action: "fs.read", resource }).verdict !== "allow") ||
    !authors.every((actor) => mayMount(gate, actor, resource));
}
