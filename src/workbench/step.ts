import { normalPath } from "../gate/paths.ts";
import type { Contents, Draft, ProposedChange } from "../ledger/draft.ts";
import { type Change, type Effect, isNoChange, type Read } from "../protocol/changes.ts";
import type { Prompt } from "../protocol/job.ts";
import type { Look } from "../protocol/looks.ts";
import { type Refusal, refusalKey } from "../protocol/refusals.ts";
import { isWithin } from "../util/paths.ts";
import { isSameEntry } from "./committed.ts";
import { newInputs } from "./inputs.ts";

/** What one run, or one call outside a run, adds to a workbench. */
export interface Contribution {
  /** Who proposes it. The workbench's own actor by default. */
  actor?: string;
  changes?: readonly Change[];
  reads?: readonly Read[];
  looks?: readonly Look[];
  effects?: readonly Effect[];
  refusals?: readonly Refusal[];
  /** Prompts on this step's own changes and effects that a person has answered with yes. */
  approved?: readonly Prompt[];
}

export function isNothing({ changes, reads, looks, effects, refusals }: Contribution | Contents): boolean {
  return !(changes?.length || reads?.length || looks?.length || effects?.length || refusals?.length);
}

/** The part of `step` that is news to `draft`, ready to be applied to it. */
export function newsIn(step: Contribution, actor: string, draft: Draft): Contents {
  const { changes = [], effects = [], refusals = [], approved = [] } = step;
  const approval = (action: string, covers: (resource: string) => boolean): true | undefined =>
    approved.some((prompt) => prompt.action === action && covers(prompt.resource)) || undefined;
  // An approved path brings with it all that is inside it, and the new folders that it needs.
  const writeApproval = ({ path, before, after }: Change): true | undefined =>
    approval(
      "fs.write",
      (named) => isWithin(path, normalPath(named)) || (!before && after?.type === "directory" && isWithin(named, path)),
    );

  // A run that removes a pending file may have put its bytes in any file that it writes, and so carries on that work.
  const firstRun = (path: string): number =>
    draft.changes.has(path) ? (draft.changes.get(path)?.runs?.[0] ?? 0) : draft.runs;
  const carriedFrom = changes.reduce(
    (first, { path, after }) => (after ? first : Math.min(first, firstRun(path))),
    draft.runs,
  );

  // A moved file cannot come from a path that is unchanged again, so its new source is news although its bytes are not.
  const putBack = new Set(changes.filter(isNoChange).map(({ path }) => path));
  const proposed: ProposedChange[] = [];
  for (const { path, before, after, renamedFrom } of changes) {
    const pending = draft.changes.get(path);
    const losesSource = pending?.after && "from" in pending.after && putBack.has(pending.after.from);
    if (pending ? isSameEntry(pending.after, after) && !losesSource : putBack.has(path)) continue;
    proposed.push({
      path,
      before: pending ? pending.before : before,
      after,
      renamedFrom,
      resembles: pending?.resembles,
      runs: draft.runs > 0 ? [Math.min(firstRun(path), carriedFrom), draft.runs] : undefined,
      actors: [...(pending?.actors ?? []).filter((earlier) => earlier !== actor), actor],
      approved: !pending || pending.approved ? writeApproval({ path, before, after }) : undefined,
    });
  }
  const made = {
    changes: proposed,
    effects: effects.map((effect) => ({
      ...effect,
      actors: [actor],
      approved: approval(effect.action, (resource) => resource === effect.resource),
    })),
  };
  return {
    ...made,
    ...newInputs(step, made, draft),
    refusals: refusals.map((refusal) => ({
      ...refusal,
      count: refusal.count + (draft.refusals.get(refusalKey(refusal))?.count ?? 0),
    })),
  };
}
