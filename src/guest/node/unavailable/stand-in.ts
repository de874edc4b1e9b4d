import { refusing, refusingAll } from "../shared/refusing.ts";
import { FACTS } from "./facts.ts";

/** The build makes a unit for each module in unavailable/modules.json, which calls `standIn`. */
export function standIn(name: string, members: string, instead: string): object {
  const whole = name === "test" ? refusing("node:test", instead) : (FACTS[name]?.() ?? {});
  return Object.assign(whole, refusingAll(name, members, instead));
}
