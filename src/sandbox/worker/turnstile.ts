import { FairQueue } from "../fair-queue.ts";

const waiting = new FairQueue<() => void>();

/**
 * Resolves when it is this actor's turn on the thread. Runs that wake together go one at a time, and the worker reads
 * its messages in between, so one actor's runs cannot hold the thread from end to end.
 */
export function awaitTurn(actor: string): Promise<void> {
  if (waiting.size === 0) setImmediate(admit);
  return new Promise((resolve) => waiting.add(actor, resolve));
}

function admit(): void {
  waiting.take(() => true)?.();
  if (waiting.size > 0) setImmediate(admit);
}
