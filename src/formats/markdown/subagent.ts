import pLimit from "p-limit";
import * as z from "zod";
import { fillIn } from "../../model/index.ts";
import { type Failure, SafeworldError } from "../../protocol/errors.ts";
import type { Refusal } from "../../protocol/refusals.ts";
import { parameters } from "../../tools/definitions.ts";
import { defineTool } from "../../tools/index.ts";
import type { Tool, ToolResult } from "../../tools/types.ts";
import { clipped } from "../../util/words.ts";
import type { Agent, Catalogue } from "./discovery.ts";
import { notHeld } from "./toolset.ts";
import type { Turn } from "./turn.ts";

const MAX_TASKS = 32;
const PREVIOUS = "{previous}";
const DESCRIBED_CHARACTERS = 500;

/** An answer that the token limit cut short has both its text so far and an error. */
export interface Answer {
  text: string | null;
  error: Failure | null;
}

interface Child {
  ask(task: string, turn: Turn): Promise<Answer>;
}

interface Parent {
  catalogue(): Catalogue;
  delegates: readonly string[] | undefined;
  concurrency: number;
  spawn(agent: Agent): Child;
  refuse(refusal: Refusal): ToolResult;
}

interface Job {
  agent: Agent;
  task: string;
}

const task = z.string().min(1);
const jobs = z
  .array(z.union([z.strictObject({ agent: z.string(), task }), task]))
  .min(1)
  .max(MAX_TASKS)
  .optional();

const Input = parameters({
  agent: z.string().optional().describe("Who gets task, and any item of tasks or chain that is only text"),
  task: task.optional().describe("One task"),
  tasks: jobs.describe("Several tasks, done in parallel"),
  chain: jobs.describe(
    `Tasks done in order. Each gets the answer before it, in place of ${PREVIOUS} or else at its end`,
  ),
}).refine(
  ({ task, tasks, chain }) => [task, tasks, chain].filter(Boolean).length === 1,
  "Give exactly one of task, tasks and chain",
);

/** One agent's `subagent` tool, and the children that it keeps. */
export class Delegation {
  readonly #parent: Parent;
  /** By name and branch: tasks that run in parallel never share a conversation. */
  readonly #kept = new Map<string, { child: Child; lifetime: Agent["lifetime"] }>();

  constructor(parent: Parent) {
    this.#parent = parent;
  }

  tool(turn: Turn): Tool {
    const offered = this.#parent.catalogue().agents.filter(({ name }) => this.#mayAsk(name));
    const description = [
      "Give work to other agents. One sees only its task, shares your files, and holds no tool that you lack. The agents:",
      ...offered.map(({ name, description }) => `- ${name}: ${clipped(description, DESCRIBED_CHARACTERS)}`),
    ].join("\n");
    return defineTool({ name: "subagent", description, input: Input, readOnly: false }, async (input) => {
      try {
        return await this.#delegate(input, turn);
      } catch (error) {
        if (error instanceof SafeworldError) return { ok: false, text: error.message, refusals: [] };
        throw error;
      }
    });
  }

  endTurn(): void {
    for (const [key, { lifetime }] of this.#kept) if (lifetime !== "session") this.#kept.delete(key);
  }

  #mayAsk(name: string): boolean {
    return this.#parent.delegates?.includes(name) ?? true;
  }

  async #delegate({ agent = "", task = "", tasks, chain }: z.output<typeof Input>, turn: Turn): Promise<ToolResult> {
    const asked = (chain ?? tasks ?? [task]).map((item) => (typeof item === "string" ? { agent, task: item } : item));
    const barred = asked.find(({ agent }) => !this.#mayAsk(agent));
    if (barred) {
      const reason = `This agent may delegate only to: ${this.#parent.delegates?.join(", ")}.`;
      return this.#parent.refuse(notHeld(`subagent(${barred.agent})`, reason));
    }
    const jobs = asked.map(({ agent, task }) => ({ agent: this.#parent.catalogue().find(agent), task }));
    if (!tasks) return this.#inOrder(jobs, turn);
    const results = await pLimit(this.#parent.concurrency).map(jobs, (job, branch) => this.#ask(job, branch, turn));
    const text = results.map(({ text }, index) => `## ${index + 1}. ${asked[index]?.agent}\n\n${text}`).join("\n\n");
    return { ok: results.every(({ ok }) => ok), text, refusals: [] };
  }

  async #inOrder(jobs: Job[], turn: Turn): Promise<ToolResult> {
    let last: ToolResult = { ok: true, text: "", refusals: [] };
    for (const { agent, task } of jobs) {
      const fed = task.includes(PREVIOUS) ? fillIn(task, PREVIOUS, last.text) : `${task}\n\n${last.text}`;
      if (typeof fed !== "string") return failed(agent, fed);
      last = await this.#ask({ agent, task: fed.trim() }, 0, turn);
      if (!last.ok) break;
    }
    return last;
  }

  async #ask({ agent, task }: Job, branch: number, turn: Turn): Promise<ToolResult> {
    if (turn.failure) return failed(agent, turn.failure);
    try {
      const key = `${branch} ${agent.name}`;
      const child = this.#kept.get(key)?.child ?? this.#parent.spawn(agent);
      if (agent.lifetime !== "task") this.#kept.set(key, { child, lifetime: agent.lifetime });
      const { text, error } = await child.ask(task, turn);
      return error ? failed(agent, error) : { ok: true, text: text || "(no answer)", refusals: [] };
    } catch (error) {
      if (error instanceof SafeworldError) return failed(agent, error);
      throw error;
    }
  }
}

function failed({ name }: Agent, { code, message }: Failure): ToolResult {
  return { ok: false, text: `${name} failed with ${code}: ${message}`, refusals: [] };
}
