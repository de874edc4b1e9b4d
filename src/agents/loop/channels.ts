import type { Ledger } from "../../ledger/index.ts";
import { SafeworldError } from "../../protocol/errors.ts";

/** An event has no payload, so a channel is a count. It is in the ledger, so that a stop loses no event. */

function keyOf(channel: string): string {
  return JSON.stringify(["channel", channel.trim().toLowerCase()]);
}

export function emitted(ledger: Ledger, channel: string): number {
  return (ledger.memory.get(keyOf(channel)) as number | undefined) ?? 0;
}

export function emit(ledger: Ledger, channel: string): void {
  if (channel.trim() === "") throw new SafeworldError("BAD_USAGE", "An event needs the name of a channel.");
  ledger.transaction(() => ledger.memory.put(keyOf(channel), emitted(ledger, channel) + 1));
}
