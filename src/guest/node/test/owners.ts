import { AsyncLocalStorage } from "node:async_hooks";
import { hooks } from "../../kernel.ts";

/** A call of `it` or `before` belongs to the suite or test whose function led to it, even after an `await`. */
const owners = new AsyncLocalStorage<object | undefined>();

// Only what awaits after a store's first use gets its own context back, and a file may await its first test.
owners.exit(() => {});

/** Whose callback threw `error`. It is not known for a promise that was rejected in any other way. */
export function throwerOf(error: unknown): { owner: object | undefined } | undefined {
  return hooks.flow?.bindToThrower(error, () => ({ owner: currentOwner() }))?.();
}

export async function runAs(owner: object, body: () => unknown): Promise<void> {
  await owners.run(owner, body);
}

export function currentOwner(): object | undefined {
  return owners.getStore();
}
