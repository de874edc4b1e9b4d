import type { Decision } from "../gate/types.ts";
import type { Environment } from "../host/environment.ts";
import type { Prompt } from "../protocol/job.ts";

/** One run's prompts. They are put one at a time, and a no stands, so that a guest cannot wear a person down. */
export class Consent {
  readonly #environment: Environment;
  readonly #actor: string;
  readonly #waitMs: number;
  readonly #approved: readonly Prompt[];
  readonly #denials = new Map<string, Decision>();
  #asking: Promise<unknown> = Promise.resolve();

  constructor(environment: Environment, actor: string, waitMs: number, approved: readonly Prompt[] = []) {
    this.#environment = environment;
    this.#actor = actor;
    this.#waitMs = waitMs;
    this.#approved = approved;
  }

  async authorize(action: string, resource: string, signal: AbortSignal, detail?: string): Promise<Decision> {
    const request = { actor: this.#actor, action, resource };
    const decision = this.#environment.gate.check(request);
    if (decision.verdict !== "prompt") return decision;
    if (this.#approved.some((prompt) => prompt.action === action && prompt.resource === resource)) {
      return { ...decision, verdict: "allow" };
    }
    const key = `${action}\0${resource}`;
    const answer = this.#asking.then(async () => {
      const asking = { ...request, ...decision, detail, signal, waitMs: this.#waitMs };
      const settled = this.#denials.get(key) ?? (await this.#environment.approver.ask(asking));
      if (settled.verdict === "deny") this.#denials.set(key, settled);
      return settled;
    });
    this.#asking = answer;
    return answer;
  }
}
