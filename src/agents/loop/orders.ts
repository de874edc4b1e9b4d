import type { Core } from "../../core/types.ts";
import type { Ledger } from "../../ledger/index.ts";
import { SafeworldError } from "../../protocol/errors.ts";
import { PROJECT } from "../identity.ts";
import { refuseRetired } from "../pia/beliefs.ts";
import { Dossier } from "../pia/dossier.ts";
import type { Order } from "./types.ts";

/** Events and orders go through the ledger, so they reach a loop in any process, now or after a restart. */

const NEWS = JSON.stringify(["loop", "news"]);

function countAt({ memory }: Ledger, key: string): number {
  return (memory.get(key) as number | undefined) ?? 0;
}

function raise(ledger: Ledger, ...keys: string[]): void {
  ledger.transaction(() => {
    for (const key of keys) ledger.memory.put(key, countAt(ledger, key) + 1);
  });
}

/** Rises with each event and order, so that a loop watches one number and not each idle agent. */
export function news(ledger: Ledger): number {
  return countAt(ledger, NEWS);
}

function channelKey(channel: string): string {
  return JSON.stringify(["channel", channel.trim().toLowerCase()]);
}

/** An event has no payload, so a channel is only a count. */
export function emitted(ledger: Ledger, channel: string): number {
  return countAt(ledger, channelKey(channel));
}

export function emit(ledger: Ledger, channel: string): void {
  if (channel.trim() === "") throw new SafeworldError("BAD_USAGE", "An event needs the name of a channel.");
  raise(ledger, channelKey(channel), NEWS);
}

/** Gives an order to the agent that has ticked, or been in a loop, as this actor or under this name. */
export function steer({ ledger, gate }: Core, name: string, order: Order): string {
  const spelled = name.trim().toLowerCase();
  const dossiers = [name, spelled, PROJECT + spelled].map((actor) => new Dossier(ledger, actor));
  const dossier = dossiers.find((each) => each.get("beliefs"));
  if (!dossier) throw new SafeworldError("NOT_FOUND", `No agent '${name}' has run in this workspace.`);

  ledger.transaction(() => {
    // This also adopts a discard that no loop has seen yet, which would otherwise pause the agent after a resume.
    if (order !== "retire") refuseRetired(dossier);
    if (order === "resume") dossier.delete("hold");
    else dossier.put("hold", { state: order === "pause" ? "paused" : "retired", reason: "The host asked for it." });
    raise(ledger, NEWS);
    ledger.audit({ kind: order, actor: dossier.actor }, gate);
  });
  return dossier.actor;
}
