import type { Environment } from "../../host/environment.ts";
import { digestIn } from "../../protocol/changes.ts";
import { MB } from "../../protocol/limits.ts";
import { isReadable } from "../../util/text.ts";
import { counted } from "../../util/words.ts";
import type { FileOperation } from "../../workbench/operations.ts";
import type { Plan } from "../plan.ts";
import type { DiffOptions } from "../types.ts";
import { bytesAt, endsOf, isWithheld } from "./ends.ts";
import { type Diff, readableDiff, TIME_FOR_FILE_MS } from "./hunks.ts";

/** A guest chooses what is compared, so the host's work on it is bounded. */
const LIMITS = { fileMb: 4, callMb: 64, callMs: 5_000 };

const NOTES: Record<NonNullable<Diff["omitted"]>, string> = {
  binary: "A binary file.",
  withheld: "Not shown: the file is a secret, or may not be read.",
  "too-large": `Too large to show. A diff takes up to ${LIMITS.fileMb} MB a file and ${LIMITS.callMb} MB at once; a patch takes more.`,
  unavailable: "Not shown: the file has changed since the plan was made, and its old bytes are not kept.",
};

/** Compares the two ends of operations, within the limits of one call. */
export class Differ {
  readonly #environment: Environment;
  readonly #plan: Plan;
  readonly #options: DiffOptions;
  readonly #deadline = performance.now() + LIMITS.callMs;
  #bytesLeft = LIMITS.callMb * MB;

  constructor(environment: Environment, plan: Plan, options: DiffOptions = {}) {
    this.#environment = environment;
    this.#plan = plan;
    this.#options = options;
  }

  /** `ends` are the bytes that were compared. */
  compare(operation: FileOperation): { diff: Diff; ends?: [before: Uint8Array, after: Uint8Array] } {
    const omit = (omitted: keyof typeof NOTES, note = NOTES[omitted]): { diff: Diff } => ({
      diff: { hunks: [], omitted, note },
    });
    const { kind, source, before, after } = operation;
    const onlyMoves = source && !before && digestIn(source.before) === digestIn(after);
    if (kind === "chmod" || onlyMoves || (after ?? before)?.type !== "file") return { diff: { hunks: [] } };
    if (isWithheld(this.#plan, operation, this.#options.reader)) return omit("withheld");
    const ends = endsOf(operation);
    const [{ size: oldSize }, { size: newSize }] = ends;
    if (Math.max(oldSize, newSize) > LIMITS.fileMb * MB || oldSize + newSize > this.#bytesLeft)
      return omit("too-large");
    this.#bytesLeft -= oldSize + newSize;

    const [old, now] = ends.map((end) => bytesAt(this.#environment, end));
    if (!old || !now) return omit("unavailable");
    // Nothing that is added to a text hides the change to it.
    const filled = [old, now].filter((bytes) => bytes.length > 0);
    if (!this.#options.text && filled.length > 0 && !filled.some(isReadable)) {
      return omit("binary", `A binary file: ${counted(oldSize, "byte")} before, ${counted(newSize, "byte")} after.`);
    }
    const timeMs = Math.min(TIME_FOR_FILE_MS, this.#deadline - performance.now());
    return { diff: readableDiff(old, now, timeMs), ends: [old, now] };
  }
}
