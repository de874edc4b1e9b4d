import { SafeworldError } from "../../protocol/errors.ts";
import type { SandboxOptions } from "../types.ts";
import { findBubblewrap } from "./launch.ts";

const REMEDY =
  "It needs user namespaces. In Docker, run with --security-opt seccomp=unconfined --security-opt apparmor=unconfined " +
  "--security-opt systempaths=unconfined. On Ubuntu 24.04, give bwrap an AppArmor profile that allows userns. " +
  'To do without it and without this warning, set bubblewrap to "off".';

let hasWarned = false;

/** Whether a pool's processes start under bubblewrap. */
export class Jail {
  /** The path of `bwrap`, unless processes start without it. */
  bubblewrap: string | undefined;
  whyOff: string;
  /** A process has started under it. */
  hasWorked = false;
  readonly #isRequired: boolean;

  constructor(mode: SandboxOptions["bubblewrap"]) {
    this.#isRequired = mode === "required";
    this.bubblewrap = mode === "off" ? undefined : findBubblewrap();
    this.whyOff = mode === "off" ? "It is turned off." : "There is no bwrap on PATH.";
    if (this.#isRequired && !this.bubblewrap) {
      throw new SafeworldError("SANDBOX_UNAVAILABLE", "Bubblewrap is required, but there is no bwrap on PATH.");
    }
  }

  /**
   * Told that a process never started under bubblewrap, says whether the next one will start without. It is given up
   * only if it has never worked, so no guest can bring that about.
   */
  giveUp(detail: string): boolean {
    if (this.#isRequired || this.hasWorked) return false;
    this.bubblewrap = undefined;
    this.whyOff = `It is installed and cannot start (${detail}). ${REMEDY}`;
    if (!hasWarned) process.emitWarning(`Guests run without bubblewrap. ${this.whyOff}`, { code: "SAFEWORLD_NO_JAIL" });
    hasWarned = true;
    return true;
  }
}
