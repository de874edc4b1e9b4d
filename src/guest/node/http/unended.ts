import process from "node:process";

/** A request is sent at `end`. Without it, Node would send what was written and wait, so the run must not just finish. */

const unended = new Map<object, string>();

function complain(): void {
  const [name] = unended.values();
  unended.clear();
  throw new Error(`The ${name} was never sent. Call end() on the request.`);
}

export function expectEnd(request: object, name: string): void {
  if (unended.size === 0) process.once("beforeExit", complain);
  unended.set(request, name);
}

export function noteEnd(request: object): void {
  if (unended.delete(request) && unended.size === 0) process.off("beforeExit", complain);
}
