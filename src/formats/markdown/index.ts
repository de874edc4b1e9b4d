import { readNamed, type Source } from "../../host/source.ts";
import { misuse } from "../../protocol/errors.ts";
import type { Core } from "../../run/core.ts";
import type { RunOptions } from "../../run/types.ts";
import { actorOf, agentAt, Catalogue } from "./discovery.ts";
import { turnLimits } from "./turn.ts";
import type { AgentOptions, AgentResult, AgentSession, SpawnOptions } from "./types.ts";

type AgentReference = Source | { name: string };

/** One task, in a new conversation. */
export async function runAgent(
  core: Core,
  reference: AgentReference,
  options: RunOptions & AgentOptions,
): Promise<AgentResult> {
  await using session = await openSession(core, reference, options);
  return await session.ask(options.task ?? "", { signal: options.signal });
}

export async function spawnAgent(core: Core, options: SpawnOptions): Promise<AgentSession> {
  const { agent, file } = options;
  if (typeof agent === "string" && file === undefined) return openSession(core, { name: agent }, options);
  if (typeof file === "string" && agent === undefined) {
    return openSession(core, readNamed(core.workspace, file), options);
  }
  misuse("spawn needs exactly one of agent and file.");
}

async function openSession(core: Core, reference: AgentReference, options: SpawnOptions): Promise<AgentSession> {
  const { scope = "user" } = options;
  const limits = turnLimits(options);
  let inScope: Catalogue | undefined;
  const catalogue = (): Catalogue => (inScope ??= new Catalogue(core.workspace, scope));
  const lookUp = (): Catalogue =>
    options.namedByPerson && !options.scope ? new Catalogue(core.workspace, "both") : catalogue();
  const agent = "name" in reference ? lookUp().find(reference.name) : agentAt(core.workspace, reference);
  const actor = options.actor ?? actorOf(core.workspace, agent);
  const { workbench, onEvent } = options;
  const task = core.startTask({
    actor,
    title: agent.name,
    workbench,
    limits: options.limits,
    context: options.context,
    marksRefusals: true,
    onEvent,
  });
  // Imported late: it loads the AI SDK, which checking a file does not need.
  const { MarkdownSession } = await import("./session.ts");
  return new MarkdownSession({ core, task, scope, limits, options, catalogue, spawned: new Map() }, agent);
}
