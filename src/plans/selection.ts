import type { Environment } from "../host/environment.ts";
import type { Contents, ProposedChange } from "../ledger/draft.ts";
import { isNoChange } from "../protocol/changes.ts";
import { misuse } from "../protocol/errors.ts";
import { pace } from "../util/pace.ts";
import { printableLine } from "../util/printable.ts";
import { counted } from "../util/words.ts";
import { type NewBodies, withBytes } from "../workbench/merge/files.ts";
import type { FileOperation, Operation } from "../workbench/operations.ts";
import { Differ } from "./diff/differ.ts";
import { type Hunk, revertHunks } from "./diff/hunks.ts";
import type { Plan } from "./plan.ts";
import type { Choice } from "./types.ts";

/** A step that loses some of its hunks. */
interface Trim {
  hunks: { n: number; line: number }[];
  /** What is left of its change. */
  change: ProposedChange;
  /** What is taken from it, as an operation. */
  standIn: FileOperation;
}

export interface Selection {
  /** The steps that go whole. */
  chosen: Set<Operation>;
  trims: Map<Operation, Trim>;
  bodies: NewBodies;
}

/** Finds the steps and hunks that a reviewer has named. A step with nothing left of it counts as named whole. */
export async function choose(environment: Environment, plan: Plan, choices: Choice[]): Promise<Selection> {
  if (choices.length === 0) misuse("Name at least one step to reject.");
  const selection: Selection = { chosen: new Set(), trims: new Map(), bodies: new Map() };
  const { operations, record } = plan;
  const parsed = choices.map(parseChoice);
  for (const [n, named] of Map.groupBy(parsed, ({ step }) => step)) {
    const operation = operations[n - 1];
    if (!operation) {
      misuse(
        `There is no step ${n}: the plan ${record.id} has ${counted(operations.length, "step")}, numbered from 1.`,
      );
    }
    const hunks = named.map(({ hunk }) => hunk).filter((hunk) => hunk !== undefined);
    const differ = new Differ(environment, plan, { text: true });
    const trim = hunks.length === named.length && trimOf(differ, operation, n, hunks, selection.bodies);
    if (trim) selection.trims.set(operation, trim);
    else selection.chosen.add(operation);
    await pace();
  }
  return selection;
}

export function withTrims(contents: Contents, trims: Iterable<Trim>): Contents {
  const trimmed = new Map(Array.from(trims, ({ change }) => [change.path, change]));
  return { ...contents, changes: contents.changes.map((change) => trimmed.get(change.path) ?? change) };
}

function parseChoice(choice: Choice): { step: number; hunk: number | undefined } {
  if (typeof choice === "number" && !Number.isInteger(choice)) {
    misuse(`There is no step ${choice}. Name a hunk as text, such as "3.2": as numbers, 3.1 and 3.10 are the same.`);
  }
  const [, step, hunk] = /^(-?\d+)(?:\.(\d+))?$/.exec(String(choice)) ?? [];
  if (step === undefined)
    misuse(`'${printableLine(String(choice))}' is neither a step, such as 3, nor a hunk, such as 3.2.`);
  return { step: Number(step), hunk: hunk === undefined ? undefined : Number(hunk) };
}

function trimOf(
  differ: Differ,
  operation: Operation,
  n: number,
  numbers: number[],
  bodies: NewBodies,
): Trim | undefined {
  const whole = `Reject it whole, as ${n}.`;
  if (operation.kind === "effect") misuse(`Step ${n} is an effect, and has no hunks. ${whole}`);
  const { diff, ends } = differ.compare(operation);
  if (diff.coarse) misuse(`Step ${n} has too many changes to be split into hunks. ${whole}`);
  if (!ends) misuse([`Step ${n} has no hunks.`, diff.note, whole].filter(Boolean).join(" "));
  const named = [...new Set(numbers)].sort((a, b) => a - b);
  const hunkAt = (hunk: number): Hunk =>
    diff.hunks[hunk - 1] ??
    misuse(`There is no hunk ${n}.${hunk}: step ${n} has ${counted(diff.hunks.length, "hunk")}, numbered from 1.`);
  const bytes = revertHunks(...ends, named.map(hunkAt));
  const { change, source, before, after } = operation;
  if (after?.type !== "file" || (!before && !source)) return undefined;
  const file = withBytes(after, bytes, bodies);
  if (isNoChange({ ...change, after: file })) return undefined;
  return {
    hunks: named.map((hunk) => ({ n: hunk, line: firstChangedLine(hunkAt(hunk)) })),
    change: { ...change, after: file },
    standIn: { ...operation, kind: "overwrite", source: undefined, before: file },
  };
}

function firstChangedLine({ newStart, lines }: Hunk): number {
  return newStart + lines.findIndex((line) => !line.startsWith(" "));
}
