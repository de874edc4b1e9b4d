import type { Decision, Gate } from "../gate/types.ts";
import type { Ledger } from "../ledger/index.ts";
import { messageOf } from "../protocol/errors.ts";
import { withinWait } from "./wait.ts";

export interface ApprovalRequest {
  actor: string;
  action: string;
  resource: string;
  reason: string;
  /** At a commit: the plan's id. */
  plan?: string;
  /** What would happen, such as a diff or a step's arguments. It is a guest's text. */
  detail?: string;
  /** Aborted when the answer is no longer wanted. */
  signal: AbortSignal;
}

export type Approve = (request: ApprovalRequest) => boolean | Promise<boolean>;

export type Asking = Omit<ApprovalRequest, "signal"> & {
  rule: string;
  signal?: AbortSignal;
  /** The limit of the run that asks. The runtime's own holds too. */
  waitMs?: number;
  /** Answers in place of the runtime's own callback. */
  approve?: Approve;
};

/** Puts prompts to a person. Only a plain `true`, in time, is a yes. */
export class Approver {
  readonly #approve: Approve | undefined;
  readonly #gate: Gate;
  readonly #ledger: Ledger;
  readonly #waitMs: number;
  readonly #closing: AbortSignal;

  constructor(approve: Approve | undefined, gate: Gate, ledger: Ledger, waitMs: number, closing: AbortSignal) {
    this.#approve = approve;
    this.#gate = gate;
    this.#ledger = ledger;
    this.#waitMs = waitMs;
    this.#closing = closing;
  }

  /** Whether anyone could answer. */
  get present(): boolean {
    return this.#approve !== undefined;
  }

  /** Asks, and records the answer in the audit trail. */
  async ask(asking: Asking): Promise<Decision> {
    const { actor, action, resource, rule, plan } = asking;
    const refusal = await this.#refusal(asking);
    const reason = `${asking.reason} ${refusal ?? "A person approved it."}`;
    const outcome = refusal === undefined ? "approved" : "denied";
    this.#ledger.audit({ kind: "prompt", actor, action, resource, rule, reason, plan, outcome }, this.#gate);
    return { verdict: refusal === undefined ? "allow" : "deny", rule, reason };
  }

  async #refusal(asking: Asking): Promise<string | undefined> {
    const { actor, action, resource, reason, plan, detail, signal, approve = this.#approve } = asking;
    if (!approve) return "Nobody is there to ask, so the answer is no.";
    try {
      const answer = await withinWait(
        Math.min(this.#waitMs, asking.waitMs ?? Infinity),
        AbortSignal.any([this.#closing, signal ?? this.#closing]),
        (signal) => approve({ actor, action, resource, reason, plan, detail, signal }),
      );
      return answer === true ? undefined : "A person said no.";
    } catch (error) {
      return `No answer came (${messageOf(error)}), so the answer is no.`;
    }
  }
}
