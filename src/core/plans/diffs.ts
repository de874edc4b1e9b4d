import { Disk } from "../../commit/disk.ts";
import { pace } from "../../commit/pace.ts";
import { type Diff, formatHunks, hunksBetween, textOf } from "../../plan/diff.ts";
import { describe } from "../../plan/narrate.ts";
import { type FileOperation, summarize } from "../../plan/operations.ts";
import { gitPatch } from "../../plan/patch.ts";
import { digestOf } from "../../protocol/digest.ts";
import { misuse, SafeworldError } from "../../protocol/errors.ts";
import { MB } from "../../protocol/limits.ts";
import { printableLine } from "../../protocol/printable.ts";
import { counted } from "../../protocol/words.ts";
import { checkCounts } from "../options.ts";
import type { Environment } from "../types.ts";
import { openPlan, type Plan } from "./plan.ts";
import type { DiffOptions, OperationDiff } from "./types.ts";

/** A guest chooses what is compared, so the host's work on it is bounded. */
const LIMITS = { fileMb: 4, callMb: 64, callMs: 5_000, patchMb: 256, detailCharacters: 200_000 };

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
  checkCounts({ from, to });
  const plan = openPlan(environment, id);
  const differ = new Differ(environment, plan, reader);
  const found: OperationDiff[] = [];
  for (let n = Math.max(from, 1); n <= Math.min(to ?? Number.POSITIVE_INFINITY, plan.operations.length); n++) {
    await pace();
    const operation = plan.operations[n - 1];
    if (operation && operation.kind !== "effect") found.push({ n, path: operation.path, ...differ.diff(operation) });
  }
  return found;
}

export function patch(environment: Environment, id: string | undefined): string {
  const plan = openPlan(environment, id);
  const differ = new Differ(environment, plan);
  let size = 0;
  const read = (operation: FileOperation, end: "before" | "after"): Uint8Array => {
    const problem = `There is no patch of ${printableLine(operation.path)}`;
    size += sizeAt(operation, end);
    if (size > LIMITS.patchMb * MB) misuse(`${problem}: a patch holds up to ${LIMITS.patchMb} MB.`);
    if (differ.withholds(operation)) throw new SafeworldError("REFUSED_BY_GATE", `${problem}: it is a secret.`);
    const bytes = differ.bytes(operation, end);
    if (!bytes) throw new SafeworldError("PLAN_STALE", `${problem}: it has changed since the plan was made.`);
    return bytes;
  };
  const files = plan.operations.filter((operation) => operation.kind !== "effect");
  return gitPatch(files, read, performance.now() + LIMITS.callMs);
}

/** What a person who is asked about some operations needs to see. */
export function detailOf(environment: Environment, plan: Plan, numbers: readonly number[]): string {
  const differ = new Differ(environment, plan);
  let detail = "";
  for (const n of numbers) {
    const operation = plan.operations[n - 1];
    if (!operation) continue;
    detail += `${n}. ${describe(summarize(operation))}\n`;
    if (operation.kind === "effect") detail += `${JSON.stringify(operation.effect.input, null, 2) ?? ""}\n`;
    else if (detail.length > LIMITS.detailCharacters) detail += "Its diff is left out here: show the plan to see it.\n";
    else {
      const { hunks, note } = differ.diff(operation);
      detail += note ? `${note}\n` : formatHunks(hunks);
    }
  }
  return detail;
}

function sizeAt(operation: FileOperation, end: "before" | "after"): number {
  const entry = operation[end];
  return entry?.type === "file" ? entry.size : 0;
}

class Differ {
  readonly #environment: Environment;
  readonly #plan: Plan;
  readonly #reader: string | undefined;
  readonly #disk: Disk;
  readonly #deadline = performance.now() + LIMITS.callMs;
  #bytesLeft = LIMITS.callMb * MB;

  constructor(environment: Environment, plan: Plan, reader?: string) {
    this.#environment = environment;
    this.#plan = plan;
    this.#reader = reader;
    this.#disk = new Disk(environment.root);
  }

  diff(operation: FileOperation): Diff {
    const omit = (omitted: keyof typeof NOTES): Diff => ({ hunks: [], omitted, note: NOTES[omitted] });
    const { kind, before, after } = operation;
    if (kind === "chmod" || (kind === "move" && !before) || (after ?? before)?.type !== "file") return { hunks: [] };
    if (this.withholds(operation)) return omit("withheld");
    const [oldSize, newSize] = [sizeAt(operation, "before"), sizeAt(operation, "after")];
    if (Math.max(oldSize, newSize) > LIMITS.fileMb * MB || oldSize + newSize > this.#bytesLeft)
      return omit("too-large");
    this.#bytesLeft -= oldSize + newSize;

    const [old, now] = [this.bytes(operation, "before"), this.bytes(operation, "after")];
    if (!old || !now) return omit("unavailable");
    const [oldText, newText] = [textOf(old), textOf(now)];
    if (oldText !== undefined && newText !== undefined)
      return { hunks: hunksBetween(oldText, newText, this.#deadline) };
    return {
      ...omit("binary"),
      note: `A binary file: ${counted(oldSize, "byte")} before, ${counted(newSize, "byte")} after.`,
    };
  }

  withholds({ path, after, change }: FileOperation): boolean {
    const isHidden = (resource: string, actor: string): boolean => {
      const { verdict, rule } = this.#plan.gate.check({ actor, action: "fs.read", resource });
      return this.#reader === undefined ? rule === "guard-secret" : verdict !== "allow";
    };
    const paths = after && "from" in after ? [path, after.from] : [path];
    const actors = this.#reader === undefined ? change.actors : [this.#reader];
    return paths.some((resource) => actors.some((actor) => isHidden(resource, actor)));
  }

  /** Undefined if neither the ledger nor the disk has them any more. */
  bytes(operation: FileOperation, end: "before" | "after"): Uint8Array | undefined {
    const entry = operation[end];
    if (entry?.type !== "file") return Buffer.from(entry?.type === "symlink" ? entry.target : "");
    const pending = end === "after" ? operation.after : null;
    if (pending && "bytes" in pending) return pending.bytes;
    const kept = this.#environment.ledger.commits.displacedBytes(this.#plan.record.id, entry);
    if (kept) return kept;
    for (const path of pending && "from" in pending ? [pending.from, operation.path] : [operation.path]) {
      const stats = this.#disk.stat(path);
      const bytes = stats?.isFile() && stats.size === entry.size && Buffer.concat([...this.#disk.parts(path)]);
      if (bytes && digestOf(bytes) === entry.digest) return bytes;
    }
    return undefined;
  }
}
