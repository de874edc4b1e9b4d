import type { Environment } from "../../host/environment.ts";
import { misuse, SafeworldError } from "../../protocol/errors.ts";
import { MB } from "../../protocol/limits.ts";
import { pace } from "../../util/pace.ts";
import { printableLine } from "../../util/printable.ts";
import { summarize } from "../../workbench/operations.ts";
import { describe } from "../narrate.ts";
import { openPlan, type Plan } from "../plan.ts";
import type { DiffOptions, OperationDiff, Versions } from "../types.ts";
import { Differ } from "./differ.ts";
import { bytesAt, type End, endsOf, isWithheld } from "./ends.ts";
import { formatHunks } from "./hunks.ts";

const LIMITS = { detailCharacters: 200_000, versionMb: 16 };

export async function diffs(
  environment: Environment,
  id?: string,
  options: DiffOptions = {},
): Promise<OperationDiff[]> {
  const { from = 1, to } = options;
  const plan = await openPlan(environment, id);
  const differ = new Differ(environment, plan, options);
  const found: OperationDiff[] = [];
  for (let n = Math.max(from, 1); n <= Math.min(to ?? Number.POSITIVE_INFINITY, plan.operations.length); n++) {
    await pace();
    const operation = plan.operations[n - 1];
    if (operation && operation.kind !== "effect")
      found.push({ n, path: operation.path, ...differ.compare(operation).diff });
  }
  return found;
}

export async function versions(environment: Environment, id: string, n: number): Promise<Versions> {
  const plan = await openPlan(environment, id);
  const operation = plan.operations[n - 1];
  if (!operation || operation.kind === "effect") misuse(`The plan ${plan.record.id} has no file as its step ${n}.`);
  if (isWithheld(plan, operation))
    throw new SafeworldError("REFUSED_BY_GATE", `${printableLine(operation.path)} is a secret.`);
  const read = (end: End): Uint8Array | null =>
    end.places.length > 0 && end.size <= LIMITS.versionMb * MB ? (bytesAt(environment, end) ?? null) : null;
  const [before, after] = endsOf(operation);
  return { before: read(before), after: read(after) };
}

/** What a person who is asked about some operations needs to see. */
export function detailOf(environment: Environment, plan: Plan, numbers: readonly number[]): string {
  const differ = new Differ(environment, plan);
  let detail = "";
  for (const n of numbers) {
    const operation = plan.operations[n - 1];
    if (!operation) continue;
    detail += `${n}. ${describe(summarize(operation))}\n`;
    if (operation.kind === "effect") detail += `${JSON.stringify(summarize(operation).input, null, 2) ?? ""}\n`;
    else if (detail.length > LIMITS.detailCharacters) detail += "Its diff is left out here: show the plan to see it.\n";
    else {
      const { hunks, note } = differ.compare(operation).diff;
      detail += note ? `${note}\n` : formatHunks(hunks);
    }
  }
  return detail;
}
