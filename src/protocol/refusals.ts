import type { Failure } from "./errors.ts";
import type { Limits } from "./limits.ts";

/** A call that the gate turned down. Equal ones are one record with a count. */
export interface Refusal {
  rule: string;
  action: string;
  resource: string;
  reason: string;
  count: number;
}

export function refusalKey({ rule, action, resource }: Pick<Refusal, "rule" | "action" | "resource">): string {
  return `${rule}\0${action}\0${resource}`;
}

/** Folds equal refusals, so that a storm of them costs one record. */
export class Refusals {
  readonly #records = new Map<string, Refusal>();
  total = 0;

  add({ rule, action, resource, reason, count = 1 }: Omit<Refusal, "count"> & { count?: number }): void {
    const key = refusalKey({ rule, action, resource });
    const record = this.#records.get(key);
    if (record) record.count += count;
    else this.#records.set(key, { rule, action, resource, reason, count });
    this.total += count;
  }

  list(): Refusal[] {
    return Array.from(this.#records.values(), (record) => ({ ...record }));
  }

  /** Gives the list, and starts a new one. */
  take(): Refusal[] {
    const list = this.list();
    this.#records.clear();
    this.total = 0;
    return list;
  }
}

export function refusedByGate({ rule, reason }: Pick<Refusal, "rule" | "reason">): Failure {
  return { code: "REFUSED_BY_GATE", message: `[${rule}] ${reason}` };
}

/** The decision on any change that a read-only run asks for. */
export const READ_ONLY = {
  verdict: "deny",
  rule: "read-only",
  reason: "This run may only read, whatever the policy allows. Do not retry.",
} as const;

export function tooManyRefusals({ refusals }: Limits): Failure {
  const message = `The run was refused ${refusals} times and kept trying. A refusal is final: do not retry the call.`;
  return { code: "TOO_MANY_REFUSALS", message };
}

export const WITHHELD = {
  rule: "toolset",
  reason: "The agent's file or the workflow's step does not grant this, and so neither do its scripts.",
} as const;
