import type { Hunk, Need, NumberedOperation, OperationDiff, PlanRisk, PlanView, Rejection } from "../index.ts";
import { printable, printableLine } from "../util/printable.ts";
import { abridged } from "../util/words.ts";
import { localTime, paint, paintChange } from "./output.ts";
import { refusalLines } from "./run-view.ts";

const BRIEF_OPERATIONS = 40;
const NEEDS_SHOWN = 10;
const STALE = "Stale: the workspace has changed here since the plan was made.";
const SEVERITY_COLOURS = { high: "red", medium: "yellow", low: "dim" } as const;

/** A brief view may leave out operations, but its summary and its risks still count every deletion. */
export function planLines(plan: PlanView, { brief = false } = {}): string[] {
  const status = plan.status === "pending" ? "" : ` (${plan.status})`;
  const origin = brief
    ? []
    : [paint("dim", printableLine(`${plan.title}, by ${plan.actor}, ${localTime(plan.createdAt)}`))];
  const narration = brief ? abridged(plan.narration, BRIEF_OPERATIONS) : plan.narration;
  return [
    `${paint("bold", `Plan ${plan.id}`)}${status}: ${plan.summary}`,
    ...origin,
    ...narration.map((line) => `  ${line}`),
    ...section("Risks", plan.risks.map(riskLine)),
    ...section("Refused while it was made", brief ? [] : refusalLines(plan.refusals)),
    ...needLines(plan.needs),
    ...section("Before you decide", abridged(warningLines(plan.operations), NEEDS_SHOWN)),
  ];
}

function section(title: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : ["", paint("bold", title), ...lines.map((line) => `  ${line}`)];
}

function riskLine({ severity, message }: PlanRisk): string {
  return `${paint(SEVERITY_COLOURS[severity], severity.padEnd(6))} ${message}`;
}

/** A prompt is among the needs already. */
function warningLines(operations: readonly NumberedOperation[]): string[] {
  return operations.flatMap(({ n, warnings = [] }) =>
    warnings.filter(({ kind }) => kind !== "prompt").map(({ message }) => `Step ${n}: ${message}`),
  );
}

export function needLines(needs: readonly Need[]): string[] {
  const lines = needs.map(({ kind, rule, action, resource, reason }) =>
    printableLine(
      kind === "refusal" ? `[${rule}] ${reason}` : `${`${action} ${resource}`.trim()}: [${rule}] ${reason}`,
    ),
  );
  return section("Needs a person", abridged([...new Set(lines)], NEEDS_SHOWN));
}

export function listed(operations: Rejection["rejected"]): string[] {
  return operations.flatMap(({ n, text, path = "", hunks }) =>
    hunks ? hunks.map((hunk) => `  ${n}.${hunk}. hunk ${hunk} of ${printableLine(path)}`) : `  ${n}. ${text}`,
  );
}

export function dependentLines(dependents: Rejection["dependents"]): string[] {
  const { required = [], safeguards = [] } = Object.groupBy(dependents, (step) =>
    step.safeguard ? "safeguards" : "required",
  );
  const group = (title: string, steps: NumberedOperation[]): string[] =>
    steps.length > 0 ? [title, ...listed(steps)] : [];
  return [
    ...group("These depend on that, so they go too:", required),
    ...group("These would destroy what it was meant to keep, so they go too, as a safeguard:", safeguards),
  ];
}

/** An operation with what it does: a file's diff, or an effect's argument. */
export function operationLines(
  { n, text, kind, input, warnings = [] }: NumberedOperation,
  diff: OperationDiff | undefined,
  { stream = process.stdout as NodeJS.WriteStream, isStale = false } = {},
): string[] {
  const argument = kind === "effect" ? printable(JSON.stringify(input ?? null, null, 2)).split("\n") : [];
  const note = diff?.omitted === "binary" ? `${diff.note} Show it with --text.` : diff?.note;
  const messages = [...(isStale ? [STALE] : []), ...warnings.map(({ message }) => message)];
  return [
    paint("bold", `${n}. ${text}`, stream),
    ...messages.map((message) => paint("yellow", `! ${message}`, stream)),
    ...argument.map((line) => `  ${line}`),
    ...(note ? [paint("dim", printableLine(note), stream)] : []),
    ...(diff?.hunks ?? []).flatMap((hunk, at) => hunkLines(hunk, diff?.coarse ? "" : `${n}.${at + 1}`, stream)),
  ];
}

/** `name` is what `reject` calls it. */
export function hunkLines(hunk: Hunk, name: string, stream: NodeJS.WriteStream): string[] {
  const { oldStart, oldLines, newStart, newLines, lines } = hunk;
  const heading = `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@${name && ` hunk ${name}`}`;
  return [heading, ...lines].map((line) => paintChange(printable(line), stream));
}
