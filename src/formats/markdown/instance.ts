import type { ModelMessage } from "ai";
import { DELEGATION } from "../../gate/delegation.ts";
import { grantModel, type Model } from "../../model/index.ts";
import { findModel } from "../../model/providers.ts";
import { request } from "../../model/request.ts";
import type { ToolCall } from "../../model/types.ts";
import { addUsage } from "../../model/usage.ts";
import { GUEST_ROOT } from "../../protocol/changes.ts";
import type { Failure } from "../../protocol/errors.ts";
import type { Finding } from "../../protocol/findings.ts";
import { type Refusal, refusedByGate } from "../../protocol/refusals.ts";
import type { Core } from "../../run/core.ts";
import type { Task } from "../../run/task.ts";
import { toolLimits } from "../../tools/limits.ts";
import { withNews } from "../../tools/news.ts";
import { describeRefusals } from "../../tools/output.ts";
import type { Tool, ToolResult } from "../../tools/types.ts";
import { type Agent, actorOf, type Catalogue } from "./discovery.ts";
import { CUT_CALL, messagesFor, withoutImages } from "./messages.ts";
import { mountSkills, type Skills } from "./skills.ts";
import { type Answer, Delegation } from "./subagent.ts";
import { toolsOf, unconnectedWarnings } from "./tools.ts";
import { narrowed, notHeld, type Toolset, toolNamed } from "./toolset.ts";
import type { Turn, TurnLimits } from "./turn.ts";
import type { AgentEvent, AgentScope, SpawnOptions } from "./types.ts";

/** An agent this far below the caller's has no `subagent`. */
const MAX_DEPTH = 2;
/** Tool calls that the token limit cuts off. Each has used up `maxOutputTokens`, so few are tolerated. */
const MAX_CUTS_IN_A_ROW = 3;
const SURROUNDINGS = `Your working directory is ${GUEST_ROOT}.
Answer in the language of the task, and leave keywords and identifiers untranslated.`;

/** What an agent shares with all its subagents. */
export interface Team {
  core: Core;
  /** The top-level agent's task. A subagent's is derived from it. */
  task: Task<AgentEvent>;
  scope: AgentScope;
  limits: TurnLimits;
  options: SpawnOptions;
  catalogue(): Catalogue;
  /** How many instances of each agent there have been. */
  spawned: Map<string, number>;
}

type Without<Union, Keys extends PropertyKey> = Union extends unknown ? Omit<Union, Keys> : never;

function outOfTokens({ id }: Model, effect: string): Failure {
  const advice = "Raise the limit with --max-output-tokens or the option maxOutputTokens.";
  return { code: "MODEL_ERROR", message: `${id} ran out of output tokens, ${effect}. ${advice}` };
}

/** One conversation with one agent. */
export class Instance {
  readonly warnings: Finding[];
  readonly #name: string;
  readonly #task: Task<AgentEvent>;
  readonly #team: Team;
  readonly #agent: Agent;
  readonly #toolset: Toolset;
  readonly #depth: number;
  readonly #skills: Skills;
  readonly #declaredModel: string | undefined;
  readonly #delegation: Delegation;
  readonly #messages: ModelMessage[] = [];
  #model: Model | undefined;

  constructor(team: Team, agent: Agent, parent?: Instance) {
    const number = (team.spawned.get(agent.name) ?? 0) + 1;
    team.spawned.set(agent.name, number);
    this.#name = `${agent.name}#${number}`;
    this.#task = parent
      ? team.task.as(parent.#task.actor + DELEGATION + actorOf(team.core.workspace, agent))
      : team.task;
    this.#team = team;
    this.#agent = agent;
    this.#toolset = parent ? narrowed(agent.toolset, parent.#toolset) : agent.toolset;
    this.#depth = parent ? parent.#depth + 1 : 0;
    this.#skills = mountSkills(team.core, this.#task.actor, agent, team.scope);
    // A child whose `model` names no provider, as with Claude Code's `inherit` or `sonnet`, uses its parent's.
    this.#declaredModel = parent && !findModel(agent.model ?? "") ? parent.#declaredModel : agent.model;
    this.#delegation = new Delegation({
      catalogue: team.catalogue,
      delegates: this.#toolset.delegates,
      concurrency: agent.concurrency,
      spawn: (child) => new Instance(team, child, this),
      refuse: (refusal) => this.#refuse(refusal),
    });
    this.warnings = [...agent.warnings, ...unconnectedWarnings(team.core, this.#toolset)];
    for (const finding of this.warnings) this.emit({ type: "warning", finding });
  }

  emit(event: Without<AgentEvent, "agent" | "depth">): void {
    this.#task.emit({ ...event, agent: this.#name, depth: this.#depth });
  }

  async ask(task: string, turn: Turn): Promise<Answer> {
    this.emit({ type: "task", task, source: this.#agent.source });
    turn.usage.turns++;
    const { toolCalls } = turn.usage;
    const answer = await this.#converse(task, turn).finally(() => this.#delegation.endTurn());
    if (answer.error && turn.usage.toolCalls > toolCalls) this.#markUnfinished(answer.error);
    if (answer.text !== null) this.emit({ type: "answer", text: answer.text });
    if (answer.error) this.emit({ type: "failure", error: answer.error });
    return answer;
  }

  /** The work so far is kept, but half a job must not be committed unseen, whatever a parent then says of it. */
  #markUnfinished({ code }: Failure): void {
    const { actor, workbench } = this.#task;
    if (workbench.isEmpty) return;
    const reason = `The turn ended with ${code}, so its work may be half done.`;
    workbench.add({
      actor,
      refusals: [{ rule: "unfinished", action: "agent.turn", resource: actor, reason, count: 1 }],
    });
  }

  async #converse(task: string, turn: Turn): Promise<Answer> {
    const failed = (error: Failure): Answer => ({ text: null, error: turn.failure ?? error });
    const model = await this.#grantedModel(turn);
    if ("code" in model) return failed(model);
    const { limits } = this.#team;
    const system = [this.#agent.prompt, SURROUNDINGS, this.#skills.prompt].filter(Boolean).join("\n\n");
    const { waitMs } = this.#task.chosenLimits;
    const silenceMs = this.#task.limits.waitMs;
    const maxSteps = Math.min(limits.maxSteps, this.#agent.maxSteps ?? Infinity);
    const tools = await this.#tools(turn);
    const messages = this.#messages;
    messages.push({ role: "user", content: task });

    const question = { system, messages, tools, silenceMs, maxOutputTokens: limits.maxOutputTokens, continues: true };
    let cuts = 0;
    for (let step = 0; step < maxSteps; step++) {
      turn.countStep();
      // An answer that keeps coming may take the rest of the turn, unless the caller set a limit on it.
      const deadlineMs = Math.min(waitMs ?? Infinity, turn.remainingMs);
      // It fails at once if the turn has been stopped.
      const reply = await request(model, { ...question, deadlineMs, signal: turn.signal() });
      addUsage(turn.usage, reply.usage);
      // A model that takes no images rejects the whole request.
      if (!reply.ok && withoutImages(messages, reply)) continue;
      if (!reply.ok) return failed(reply.error);
      messages.push(...reply.messages);
      if (reply.calls.length === 0) {
        return { text: reply.text, error: reply.truncated ? outOfTokens(model, "so its answer is cut short") : null };
      }
      const cut = reply.truncated ? reply.calls.at(-1) : undefined;
      const results = new Map<ToolCall, ToolResult>();
      // In order, as a model expects of a write and the read after it.
      for (const call of reply.calls) results.set(call, await this.#run(call, tools, turn, call === cut));
      messages.push(...messagesFor(results));
      cuts = cut ? cuts + 1 : 0;
      if (cuts === MAX_CUTS_IN_A_ROW) return failed(outOfTokens(model, `in ${cuts} tool calls in a row`));
    }
    return failed({ code: "STEP_LIMIT", message: `${this.#agent.name} had no answer after ${maxSteps} steps.` });
  }

  async #grantedModel(turn: Turn): Promise<Model | Failure> {
    if (this.#model) return this.#model;
    const { core, options } = this.#team;
    const choice = { named: options.model, declared: this.#declaredModel };
    const granted = await grantModel(core.gate, this.#task, { ...choice, signal: turn.signal() });
    if ("rule" in granted) {
      turn.countRefusedCall(granted);
      return refusedByGate(granted);
    }
    this.#model = granted;
    return granted;
  }

  async #tools(turn: Turn): Promise<Tool[]> {
    const { core, limits } = this.#team;
    const callMs = toolLimits(this.#task.chosenLimits).timeoutMs;
    // One runaway call must leave the model time to do better.
    const timeoutMs = Math.min(callMs, Math.ceil(limits.deadlineMs / 2));
    const setting = {
      task: this.#task,
      mounts: this.#skills.mounts,
      limits: { timeoutMs },
    };
    const subagent = this.#depth < MAX_DEPTH ? () => this.#delegation.tool(turn) : undefined;
    return toolsOf(core, this.#toolset, setting, subagent);
  }

  async #run({ name, input }: ToolCall, tools: Tool[], turn: Turn, isCut: boolean): Promise<ToolResult> {
    // Providers reject a conversation in which a call has no result.
    if (turn.failure) return { ok: false, text: "Not run: the turn was stopped.", refusals: [] };
    this.emit({ type: "call", tool: name, input });
    turn.usage.toolCalls++;
    // A prompt that was written for Claude Code tells its model to use `Read`.
    const tool = tools.find((held) => held.name === (toolNamed(name) ?? name));
    let result = CUT_CALL;
    if (!isCut)
      result = tool
        ? await withNews(this.#team.core, this.#task, tool).call(input, turn.signal())
        : this.#refuseTool(name, tools);
    if (result.refusals[0]) turn.countRefusedCall(result.refusals[0]);
    this.emit({ type: "result", tool: name, result });
    return result;
  }

  #refuseTool(name: string, tools: Tool[]): ToolResult {
    const held = tools.length === 0 ? "It has none." : `It has only ${tools.map((tool) => tool.name).join(", ")}.`;
    return this.#refuse(notHeld(name, `${this.#agent.name} does not hold this tool. ${held}`));
  }

  #refuse(refusal: Refusal): ToolResult {
    const refusals = [this.#task.refuse(refusal)];
    return { ok: false, text: describeRefusals(refusals), refusals };
  }
}
