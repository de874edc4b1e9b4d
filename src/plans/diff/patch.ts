import type { Environment } from "../../host/environment.ts";
import { WrongBytes } from "../../ledger/bodies.ts";
import { misuse, SafeworldError } from "../../protocol/errors.ts";
import { MB } from "../../protocol/limits.ts";
import { pace } from "../../util/pace.ts";
import { printableLine } from "../../util/printable.ts";
import { readFile } from "../../workbench/bytes.ts";
import type { FileOperation } from "../../workbench/operations.ts";
import { openPlan } from "../plan.ts";
import { DifferenceThread } from "./difference-thread.ts";
import { type End, endsOf, isWithheld } from "./ends.ts";
import { gitPatch } from "./git-patch.ts";
import { TIME_FOR_FILE_MS } from "./hunks.ts";

/** A guest chooses what is compared, so the host's work on it is bounded. Past `matchingMs`, hunks are coarser. */
const LIMITS = { patchMb: 256, matchingMs: 5_000 };

export async function patch(environment: Environment, id: string | undefined): Promise<string> {
  const plan = await openPlan(environment, id);
  await using thread = new DifferenceThread();
  let bytesLeft = LIMITS.patchMb * MB;
  let msLeft = LIMITS.matchingMs;
  const files = plan.operations.filter((operation) => operation.kind !== "effect");
  return await gitPatch(files, async (operation: FileOperation) => {
    const problem = `There is no patch of ${printableLine(operation.path)}`;
    const [before, after] = endsOf(operation);
    bytesLeft -= before.size + after.size;
    if (bytesLeft < 0) misuse(`${problem}: a patch holds up to ${LIMITS.patchMb} MB.`);
    if (isWithheld(plan, operation)) throw new SafeworldError("REFUSED_BY_GATE", `${problem}: it is a secret.`);
    const [old, now] = [await gather(environment, before), await gather(environment, after)];
    if (!old || !now) throw new SafeworldError("PLAN_STALE", `${problem}: it has changed since the plan was made.`);
    const start = performance.now();
    const difference = await thread.compare(old, now, Math.min(TIME_FOR_FILE_MS, msLeft));
    if (before.size > 0 && after.size > 0) msLeft -= Math.min(TIME_FOR_FILE_MS, performance.now() - start);
    return difference;
  });
}

/** In memory of its own, which a thread can take over. Undefined if neither the ledger nor the disk has it any more. */
async function gather(environment: Environment, end: End): Promise<Uint8Array<ArrayBuffer> | undefined> {
  if (end.places.length === 0) return new TextEncoder().encode(end.target);
  const bytes = new Uint8Array(end.size);
  for (const [file, path] of end.places) {
    try {
      let at = 0;
      for (const chunk of readFile(environment, file, path)) {
        bytes.set(chunk, at);
        at += chunk.length;
        await pace();
      }
      return bytes;
    } catch (error) {
      if (!(error instanceof WrongBytes)) throw error;
    }
  }
  return undefined;
}
