import { counted, named } from "../../../util/words.ts";
import { banner, button, type Child, h, planLink, someOf } from "../dom.ts";
import type { Review } from "./review.ts";
import type { StepList } from "./steps.ts";

/** What stands between a plan and its commit. */
export function banners(review: Review, list: StepList): Child {
  const { status, successor, needs, refusals } = review.plan;
  const say = (tone: "wary" | "bad", headline: string, detail: Child, items: string[], numbers: number[] = []): Child =>
    banner(
      tone,
      [h("strong", {}, headline), " ", detail, someOf(items)],
      numbers.length > 0 && button(`Show ${counted(numbers.length, "step")}`, () => list.showOnly(numbers)),
    );
  if (successor)
    return say("wary", `This plan was ${status}.`, planLink(successor, "See the plan that holds the rest"), []);
  if (status === "outdated") return say("wary", "Outdated.", "Another plan of the same work has been decided.", []);
  if (!review.isOpen.value) return undefined;

  const { changedTargets = [], changedInputs = [], staleOperations } = review.validity.value ?? {};
  const [conflicts, blocked] = [review.conflicts.value, review.blocked.value];
  const reasons = [
    ...Array.from(
      Map.groupBy(needs, ({ reason }) => reason),
      ([reason, some]) =>
        some[0]?.kind === "refusal"
          ? reason
          : `${named(some.map(({ action, resource }) => resource || action))}: ${reason}`,
    ),
    ...refusals.map(
      ({ rule, action, resource, count }) => `Refused ${counted(count, "time")}: ${action} ${resource} [${rule}]`,
    ),
  ];
  return [
    status === "superseded" && say("wary", "The work has gone on.", "A newer plan holds these steps and more.", []),
    changedTargets.length > 0 &&
      say(
        "bad",
        "Stale.",
        "Files that it would change have changed since. Rebase it to merge those edits, or reject the steps.",
        changedTargets,
        staleOperations,
      ),
    conflicts.length > 0 &&
      say(
        "bad",
        "These cannot be merged.",
        "Reject their steps or hunks, and rebase what is left.",
        conflicts.map(({ path, reason }) => `${path}: ${reason}`),
        conflicts.flatMap(({ operations }) => operations),
      ),
    blocked.length > 0 &&
      say(
        "bad",
        "It cannot be committed with these steps.",
        "Reject them to commit the rest.",
        blocked.map(({ n, text }) => `${n}. ${text}`),
        blocked.map(({ n }) => n),
      ),
    changedInputs.length > 0 &&
      say("wary", "Its inputs have changed.", "Its work rests on how these paths were before.", changedInputs),
    reasons.length > 0 &&
      say("wary", "This plan needs a person.", "", reasons, [
        ...new Set(needs.flatMap(({ operations }) => operations)),
      ]),
  ];
}
