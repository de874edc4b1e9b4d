import type { Decision } from "../gate/types.ts";
import type { Environment } from "../host/environment.ts";
import type { Prompt } from "../protocol/job.ts";
import { MAX_REFUSED_PROMPTS } from "../protocol/limits.ts";

/**
 * One run's prompts, which a guest must not use to wear a person down. They are asked one at a time, one that was
 * refused is not asked again, and after a few refusals none is.
 */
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
    const answer = this.#asking.then(async (): Promise<Decision> => {
      const { approver } = this.#environment;
      const earlier = this.#denials.get(key);
      if (earlier) return earlier;
      if (approver.present && this.#denials.size >= MAX_REFUSED_PROMPTS) {
        const why = `This run has had ${MAX_REFUSED_PROMPTS} prompts refused, so the answer is no.`;
        return { ...decision, verdict: "deny", reason: `${decision.reason} ${why}` };
      }
      const settled = await approver.ask({ ...request, ...decision, detail, signal, waitMs: this.#waitMs });
      if (settled.verdict === "deny") this.#denials.set(key, settled);
      return settled;
    });
    this.#asking = answer;
    return answer;
  }
}
