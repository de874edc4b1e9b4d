import { refusingAll } from "../shared/refusing.ts";
import { FACTS } from "./facts.ts";

/** The build makes a unit for each module in unavailable/modules.json, which calls `standIn`. */
export function standIn(name: string, members: string, instead: string): object {
  return Object.assign(FACTS[name]?.() ?? {}, refusingAll(name, members, instead));
}
