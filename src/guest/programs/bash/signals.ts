import { SIGNALS } from "../../../protocol/process-calls.ts";
import type { Bytes } from "../system.ts";

export function signalName(given: Bytes): string {
  return /^\d+$/.test(given) ? (SIGNALS[Number(given)] ?? given) : given.toUpperCase().replace(/^SIG/, "");
}
