import type { Environment } from "../../host/environment.ts";
import { misuse, SafeworldError } from "../../protocol/errors.ts";
import { MB } from "../../protocol/limits.ts";
import { printableLine } from "../../util/printable.ts";
import { openPlan } from "../plan.ts";
import { DifferenceThread } from "./difference-thread.ts";
import { endsOf, isWithheld, pacedBytesAt } from "./ends.ts";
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
  return await gitPatch(files, async (operation) => {
    const problem = `There is no patch of ${printableLine(operation.path)}`;
    const [before, after] = endsOf(operation);
    bytesLeft -= before.size + after.size;
    if (bytesLeft < 0) misuse(`${problem}: a patch holds up to ${LIMITS.patchMb} MB.`);
    if (isWithheld(plan, operation)) throw new SafeworldError("REFUSED_BY_GATE", `${problem}: it is a secret.`);
    const [old, now] = [await pacedBytesAt(environment, before), await pacedBytesAt(environment, after)];
    if (!old || !now) throw new SafeworldError("PLAN_STALE", `${problem}: it has changed since the plan was made.`);
    const start = performance.now();
    const difference = await thread.compare(old, now, Math.min(TIME_FOR_FILE_MS, msLeft));
    if (before.size > 0 && after.size > 0) msLeft -= Math.min(TIME_FOR_FILE_MS, performance.now() - start);
    return difference;
  });
}
