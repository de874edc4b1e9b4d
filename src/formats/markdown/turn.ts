import { noUsage } from "../../model/usage.ts";
import type { Failure } from "../../protocol/errors.ts";
import type { Refusal } from "../../protocol/refusals.ts";
import type { AgentOptions, AgentUsage } from "./types.ts";

export type TurnLimits = Required<Pick<AgentOptions, "deadlineMs" | "maxSteps" | "maxRefusedCalls">> &
  Pick<AgentOptions, "maxOutputTokens">;

/** An agent and all its subagents together get this many times the steps of one. */
const STEP_POOL = 10;

export function turnLimits(options: AgentOptions): TurnLimits {
  const { deadlineMs = 30 * 60_000, maxSteps = 100, maxRefusedCalls = 10, maxOutputTokens } = options;
  return { deadlineMs, maxSteps, maxRefusedCalls, maxOutputTokens };
}

export function noAgentUsage(): AgentUsage {
  return { ...noUsage(), turns: 0, toolCalls: 0, busyMs: 0 };
}

/** The deadline, budgets and meter of one task. Subagents share their parent's, so delegating renews nothing. */
export class Turn {
  readonly usage = noAgentUsage();
  /** Why it was stopped. The first cause stands. */
  failure: Failure | undefined;
  readonly #limits: TurnLimits;
  readonly #controller = new AbortController();
  readonly #began = performance.now();
  readonly #timer: NodeJS.Timeout;
  #refusedCalls = 0;
  #steps = 0;

  constructor(limits: TurnLimits) {
    const message = `The turn timed out after ${limits.deadlineMs} ms.`;
    this.#limits = limits;
    this.#timer = setTimeout(() => this.stop({ code: "TIMEOUT", message }), limits.deadlineMs);
  }

  /** A signal of its own for each piece of work, as many wait at once. */
  signal(): AbortSignal {
    return AbortSignal.any([this.#controller.signal]);
  }

  /** The time that is left, and a moment more, so that the turn's own timer is the first to fire. */
  get remainingMs(): number {
    return this.#began + this.#limits.deadlineMs + 100 - performance.now();
  }

  stop(failure: Failure): void {
    this.failure ??= failure;
    this.#controller.abort();
  }

  countStep(): void {
    const pool = this.#limits.maxSteps * STEP_POOL;
    if (++this.#steps <= pool) return;
    this.stop({ code: "STEP_LIMIT", message: `The agent and its subagents took ${pool} steps between them.` });
  }

  /** A call counts once, however many refusals it met. This takes the first of them. */
  countRefusedCall({ action, resource }: Refusal): void {
    if (++this.#refusedCalls < this.#limits.maxRefusedCalls) return;
    const message = `The model was stopped after ${this.#refusedCalls} refused calls. The last was ${action} ${resource}.`;
    this.stop({ code: "TOO_MANY_REFUSALS", message });
  }

  end(): void {
    clearTimeout(this.#timer);
    this.usage.busyMs = Math.round(performance.now() - this.#began);
  }
}
