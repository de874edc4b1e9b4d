import type { Bytes } from "../system.ts";

/** By Linux's numbers. */
export const SIGNALS =
  "EXIT HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS".split(
    " ",
  );

export function signalName(given: Bytes): string {
  return /^\d+$/.test(given) ? (SIGNALS[Number(given)] ?? given) : given.toUpperCase().replace(/^SIG/, "");
}
