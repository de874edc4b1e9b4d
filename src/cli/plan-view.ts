import type { Need, NumberedOperation, OperationDiff, PlanRisk, PlanView, Rejection } from "../index.ts";
import { printable, printableLine } from "../util/printable.ts";
import { abridged, localTime, paint, paintChange } from "./output.ts";
import { refusalLines } from "./run-view.ts";

const BRIEF_OPERATIONS = 40;
const NEEDS_SHOWN = 10;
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
  ];
}

function section(title: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : ["", paint("bold", title), ...lines.map((line) => `  ${line}`)];
}

function riskLine({ severity, message }: PlanRisk): string {
  return `${paint(SEVERITY_COLOURS[severity], severity.padEnd(6))} ${message}`;
}

export function needLines(needs: readonly Need[]): string[] {
  const lines = needs.map(({ rule, reason }) => printableLine(`[${rule}] ${reason}`));
  return section("Needs a person", abridged([...new Set(lines)], NEEDS_SHOWN));
}

export function listed(operations: readonly NumberedOperation[]): string[] {
  return operations.map(({ n, text }) => `  ${n}. ${text}`);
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
  { n, text, kind, input }: NumberedOperation,
  diff: OperationDiff | undefined,
  stream: NodeJS.WriteStream = process.stdout,
): string[] {
  const argument = kind === "effect" ? printable(JSON.stringify(input ?? null, null, 2)).split("\n") : [];
  const hunks = (diff?.hunks ?? []).flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    ...lines,
  ]);
  return [
    paint("bold", `${n}. ${text}`, stream),
    ...argument.map((line) => `  ${line}`),
    ...(diff?.note ? [paint("dim", printableLine(diff.note), stream)] : []),
    ...hunks.map((line) => paintChange(printable(line), stream)),
  ];
}
