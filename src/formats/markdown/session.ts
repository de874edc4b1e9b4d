import { checkArgument, optionsOf, SIGNAL } from "../../host/options.ts";
import { addUsage } from "../../model/usage.ts";
import { ABORTED, misuse } from "../../protocol/errors.ts";
import type { Agent } from "./discovery.ts";
import { Instance, type Team } from "./instance.ts";
import { noAgentUsage, Turn } from "./turn.ts";
import type { AgentResult, AgentSession } from "./types.ts";

/** The agent that a caller started: it begins and ends each turn, and publishes the plan. */
export class MarkdownSession implements AgentSession {
  readonly usage = noAgentUsage();
  readonly #team: Team;
  readonly #agent: Agent;
  readonly #instance: Instance;
  readonly #forgetRuntime: () => void;
  #busy: { turn: Turn; done: Promise<unknown> } | undefined;
  #closed = false;

  constructor(team: Team, agent: Agent) {
    this.#team = team;
    this.#agent = agent;
    this.#instance = new Instance(team, agent);
    this.#forgetRuntime = team.core.onClose(() => this.close());
  }

  async ask(task: string, options: { signal?: AbortSignal } = {}): Promise<AgentResult> {
    checkArgument("ask", "options", optionsOf<typeof options>({ signal: SIGNAL }), options);
    const { signal } = options;
    const { name } = this.#agent;
    if (this.#closed) misuse(`${name} is closed.`);
    if (this.#busy) misuse(`${name} is still at work on its last task.`);
    if (typeof task !== "string" || task.trim() === "") misuse(`${name} needs a task. Give one with --task TEXT.`);

    const turn = new Turn(this.#team.limits);
    const abort = (): void => turn.stop(ABORTED);
    signal?.addEventListener("abort", abort);
    if (signal?.aborted) abort();
    const done = this.#takeTurn(task, turn);
    this.#busy = { turn, done };
    try {
      return await done;
    } finally {
      // Stops any subagent that a throw left running.
      abort();
      signal?.removeEventListener("abort", abort);
      this.#busy = undefined;
    }
  }

  async #takeTurn(task: string, turn: Turn): Promise<AgentResult> {
    const { text, error } = await this.#instance.ask(task, turn).finally(() => turn.end());
    const { usage } = turn;
    addUsage(this.usage, usage);
    for (const count of ["turns", "toolCalls", "busyMs"] as const) this.usage[count] += usage[count];
    this.#instance.emit({ type: "meter", usage });

    const result = this.#team.task.finish({ value: text, error, publishes: true });
    return {
      ...result,
      usage: { ...result.usage, wallMs: usage.busyMs, ...usage },
      warnings: this.#instance.warnings,
    };
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#forgetRuntime();
    this.#busy?.turn.stop(ABORTED);
    await Promise.allSettled([this.#busy?.done]);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
