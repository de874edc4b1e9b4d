import type { Core } from "../../core/types.ts";
import { SafeworldError } from "../../protocol/errors.ts";
import { PROJECT } from "../identity.ts";
import { currentBeliefs } from "./beliefs.ts";
import { Dossier } from "./dossier.ts";
import type { Hold, Order } from "./types.ts";

/** A discard or an undo that nobody has looked at yet counts too. */
export function holdOn(dossier: Dossier): Hold | undefined {
  currentBeliefs(dossier);
  return dossier.get("hold");
}

/** The agent that has ticked, or been in a loop, under this name or as this actor. */
export function findDossier({ ledger }: Core, name: string): Dossier {
  const spelled = name.trim().toLowerCase();
  const found = [name, spelled, PROJECT + spelled]
    .map((actor) => new Dossier(ledger, actor))
    .find((dossier) => dossier.get("beliefs"));
  if (found) return found;
  throw new SafeworldError("NOT_FOUND", `No agent '${name}' has run in this workspace.`);
}

/** Holds are in the ledger, so an order reaches a loop in any process, now or later. */
export function steer({ ledger, gate }: Core, dossier: Dossier, order: Order): void {
  const { actor } = dossier;
  ledger.transaction(() => {
    if (holdOn(dossier)?.state === "retired" && order !== "retire") {
      throw new SafeworldError("BAD_USAGE", `${actor} is retired for good. Give the agent another name.`);
    }
    if (order === "resume") dossier.delete("hold");
    else dossier.put("hold", { state: order === "pause" ? "paused" : "retired", reason: "The host asked for it." });
  });
  ledger.audit({ kind: order, actor }, gate);
}
