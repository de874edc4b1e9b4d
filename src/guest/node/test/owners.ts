import { AsyncLocalStorage } from "node:async_hooks";
import { type Flow, hooks } from "../../kernel.ts";

/** A call of `it` or `before` belongs to the suite or test whose function led to it, even after an `await`. */
const owners = new AsyncLocalStorage<object | undefined>();

// Only what awaits after a store's first use gets its own context back, and a file may await its first test.
owners.exit(() => {});

/** An error reaches `uncaughtException` without its context, so each callback notes its owner as it throws. */
let latestThrow: { error: unknown; owner: object | undefined } | undefined;

const flow = hooks.flow as Flow;
const { bind } = flow;
flow.bind = (callback) => {
  if (typeof callback !== "function") return callback;
  return bind(function (this: unknown, ...args: unknown[]): unknown {
    try {
      return Reflect.apply(callback, this, args);
    } catch (error) {
      latestThrow = { error, owner: currentOwner() };
      throw error;
    }
  }) as typeof callback;
};

/** Whose callback threw `error`. It is not known for a promise that was rejected in any other way. */
export function throwerOf(error: unknown): { owner: object | undefined } | undefined {
  return latestThrow && latestThrow.error === error ? latestThrow : undefined;
}

export async function runAs(owner: object, body: () => unknown): Promise<void> {
  await owners.run(owner, body);
}

export function currentOwner(): object | undefined {
  return owners.getStore();
}
