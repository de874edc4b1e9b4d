// Events and orders go through the ledger, so they reach a loop in any process, now or after a restart.
import { misuse, SafeworldError } from "../../../protocol/errors.ts";
import type { AgentLedger } from "../../../run/agent-ledger.ts";
import type { Core } from "../../../run/core.ts";
import { PROJECT } from "../../identity.ts";
import { refuseRetired } from "../beliefs.ts";
import { AgentStore } from "../store.ts";
import type { Order } from "./types.ts";

const NEWS = JSON.stringify(["loop", "news"]);

function countAt({ memory }: AgentLedger, key: string): number {
  return (memory.get(key) as number | undefined) ?? 0;
}

function raise(ledger: AgentLedger, ...keys: string[]): void {
  ledger.transaction(() => {
    for (const key of keys) ledger.memory.put(key, countAt(ledger, key) + 1);
  });
}

/** Rises with each event and order, so that a loop watches one number and not each idle agent. */
export function news(ledger: AgentLedger): number {
  return countAt(ledger, NEWS);
}

function channelKey(channel: string): string {
  return JSON.stringify(["channel", channel.trim().toLowerCase()]);
}

/** An event has no payload, so a channel is only a count. */
export function emitted(ledger: AgentLedger, channel: string): number {
  return countAt(ledger, channelKey(channel));
}

export function emit(ledger: AgentLedger, channel: string): void {
  if (channel.trim() === "") misuse("An event needs the name of a channel.");
  raise(ledger, channelKey(channel), NEWS);
}

/** Gives an order to the agent that has ticked, or been in a loop, as this actor or under this name. */
export function steer({ agents: ledger }: Core, name: string, order: Order): string {
  const spelled = name.trim().toLowerCase();
  const stores = [name, spelled, PROJECT + spelled].map((actor) => new AgentStore(ledger, actor));
  const store = stores.find((each) => each.get("beliefs"));
  if (!store) throw new SafeworldError("NOT_FOUND", `No agent '${name}' has run in this workspace.`);

  ledger.transaction(() => {
    // This also applies a discard that no loop has seen yet, which would otherwise pause the agent after a resume.
    if (order !== "retire") refuseRetired(store);
    if (order === "resume") store.delete("hold");
    else store.put("hold", { state: order === "pause" ? "paused" : "retired", reason: "The host asked for it." });
    raise(ledger, NEWS);
    ledger.audit({ kind: order, actor: store.actor });
  });
  return store.actor;
}
