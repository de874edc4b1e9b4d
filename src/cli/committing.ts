import type { CommitOptions, CommitResult, Progress, Runtime } from "../index.ts";
import { printableLine } from "../util/printable.ts";
import { abridged, counted } from "../util/words.ts";
import { briefly, followUp, paint, say, sayFailure } from "./output.ts";
import { withProgress } from "./terminal.ts";

const RESULTS_SHOWN = 40;

export function progressLabel({ phase, done, total }: Progress): string {
  return `${phase} ${done} of ${total}`;
}

export function commitWithProgress(runtime: Runtime, plan: string, options: CommitOptions): Promise<CommitResult> {
  return withProgress("Committing", (relabel) =>
    runtime.commit(plan, { ...options, onProgress: (progress) => relabel(`Committing: ${progressLabel(progress)}`) }),
  );
}

export function sayOutcome(result: CommitResult, success: string): CommitResult {
  if (result.error) sayFailure(result.error);
  else say([success]);
  const answers = (result.effects ?? []).filter((effect) => effect.result !== undefined);
  const lines = answers.map(({ n, name, result }) => printableLine(`  ${n}. ${name} gave ${briefly(result)}`));
  say(abridged(lines, RESULTS_SHOWN));
  say((result.notes ?? []).map((note) => `${paint("yellow", "note")} ${printableLine(note)}`));
  return result;
}

export function sayCommitted(plan: string, result: CommitResult): CommitResult {
  const done = paint("green", `Committed ${counted(result.committed, "operation")}.`);
  const hasFiles = result.committed + result.skipped > (result.effects?.length ?? 0);
  return sayOutcome(result, hasFiles ? `${done} To take that back: ${followUp(`undo ${plan}`)}` : done);
}
