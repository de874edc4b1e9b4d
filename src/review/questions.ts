import { randomUUID } from "node:crypto";
import type { ApprovalRequest } from "../index.ts";

export type Question = Omit<ApprovalRequest, "signal"> & { id: string };

/** Prompts that come up in the middle of a commit, such as for an address that holds an earlier step's result. */
export class Questions {
  readonly #open = new Map<string, { question: Question; resolve(isYes: boolean): void }>();

  get first(): Question | undefined {
    return this.#open.values().next().value?.question;
  }

  ask({ signal, ...request }: ApprovalRequest): Promise<boolean> {
    const { promise, resolve } = Promise.withResolvers<boolean>();
    const id = randomUUID();
    this.#open.set(id, { question: { ...request, id }, resolve });
    signal.addEventListener("abort", () => this.answer(id, false));
    return promise;
  }

  answer(id: string, isYes: boolean): void {
    this.#open.get(id)?.resolve(isYes);
    this.#open.delete(id);
  }
}
