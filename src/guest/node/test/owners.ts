import { allFrames } from "../util/call-sites.ts";

/**
 * A call of `it` or `before` belongs to the suite or test whose function made it, even after an `await`. Each function
 * is called from a frame with a name of its own, which V8 keeps in the stack across awaits.
 */

const DEEPEST = 200;
const owners = new Map<string, object>();
let last = 0;

export function runAs(owner: object, body: () => unknown): Promise<void> {
  const label = `node:test#${++last}`;
  owners.set(label, owner);
  const { [label]: run } = {
    async [label](): Promise<void> {
      try {
        await body();
      } finally {
        owners.delete(label);
      }
    },
  };
  return (run as () => Promise<void>)();
}

export function currentOwner(): object | undefined {
  if (owners.size === 0) return undefined;
  const names = allFrames(DEEPEST).map((site) => site.getFunctionName() ?? "");
  return owners.get(names.find((name) => owners.has(name)) ?? "");
}
