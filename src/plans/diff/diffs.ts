import type { Environment } from "../../host/environment.ts";
import { digestIn } from "../../protocol/changes.ts";
import { MB } from "../../protocol/limits.ts";
import { pace } from "../../util/pace.ts";
import { counted } from "../../util/words.ts";
import { bytesOf } from "../../workbench/bytes.ts";
import { type FileOperation, summarize } from "../../workbench/operations.ts";
import { describe } from "../narrate.ts";
import { openPlan, type Plan } from "../plan.ts";
import type { DiffOptions, OperationDiff } from "../types.ts";
import { type End, endsOf, isWithheld } from "./ends.ts";
import { type Diff, formatHunks, hunksBetween, textOf } from "./hunks.ts";

/** A guest chooses what is compared, so the host's work on it is bounded. */
const LIMITS = { fileMb: 4, callMb: 64, callMs: 5_000, detailCharacters: 200_000 };

const NOTES: Record<NonNullable<Diff["omitted"]>, string> = {
  binary: "A binary file.",
  withheld: "Not shown: the file is a secret, or may not be read.",
  "too-large": `Too large to show. A diff takes up to ${LIMITS.fileMb} MB a file and ${LIMITS.callMb} MB at once; a patch takes more.`,
  unavailable: "Not shown: the file has changed since the plan was made.",
};

export async function diffs(
  environment: Environment,
  id?: string,
  options: DiffOptions = {},
): Promise<OperationDiff[]> {
  const { from = 1, to, reader } = options;
  const plan = await openPlan(environment, id);
  const differ = new Differ(environment, plan, reader);
  const found: OperationDiff[] = [];
  for (let n = Math.max(from, 1); n <= Math.min(to ?? Number.POSITIVE_INFINITY, plan.operations.length); n++) {
    await pace();
    const operation = plan.operations[n - 1];
    if (operation && operation.kind !== "effect") found.push({ n, path: operation.path, ...differ.diff(operation) });
  }
  return found;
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
      const { hunks, note } = differ.diff(operation);
      detail += note ? `${note}\n` : formatHunks(hunks);
    }
  }
  return detail;
}

class Differ {
  readonly #environment: Environment;
  readonly #plan: Plan;
  readonly #reader: string | undefined;
  readonly #deadline = performance.now() + LIMITS.callMs;
  #bytesLeft = LIMITS.callMb * MB;

  constructor(environment: Environment, plan: Plan, reader?: string) {
    this.#environment = environment;
    this.#plan = plan;
    this.#reader = reader;
  }

  diff(operation: FileOperation): Diff {
    const omit = (omitted: keyof typeof NOTES): Diff => ({ hunks: [], omitted, note: NOTES[omitted] });
    const { kind, source, before, after } = operation;
    const onlyMoves = source && !before && digestIn(source.before) === digestIn(after);
    if (kind === "chmod" || onlyMoves || (after ?? before)?.type !== "file") return { hunks: [] };
    if (isWithheld(this.#plan, operation, this.#reader)) return omit("withheld");
    const ends = endsOf(operation);
    const [{ size: oldSize }, { size: newSize }] = ends;
    if (Math.max(oldSize, newSize) > LIMITS.fileMb * MB || oldSize + newSize > this.#bytesLeft)
      return omit("too-large");
    this.#bytesLeft -= oldSize + newSize;

    const [old, now] = ends.map((end) => this.#bytesAt(end));
    if (!old || !now) return omit("unavailable");
    const [oldText, newText] = [textOf(old), textOf(now)];
    if (oldText !== undefined && newText !== undefined)
      return { hunks: hunksBetween(oldText, newText, this.#deadline) };
    return {
      ...omit("binary"),
      note: `A binary file: ${counted(oldSize, "byte")} before, ${counted(newSize, "byte")} after.`,
    };
  }

  #bytesAt({ places, target }: End): Uint8Array | undefined {
    if (places.length === 0) return Buffer.from(target ?? "");
    const found = places.values().map(([file, path]) => bytesOf(this.#environment, file, path));
    return found.find((bytes) => bytes !== undefined);
  }
}
