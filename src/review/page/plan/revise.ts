import { messageOf } from "../../../protocol/errors.ts";
import { counted, named } from "../../../util/words.ts";
import { reasonField } from "../dialogs.ts";
import { banner, type Child, fill, h, planLink, someOf } from "../dom.ts";
import { ask, type Output } from "../server.ts";
import { carryOut, confirmOn } from "./decide.ts";
import type { Review } from "./review.ts";

/** The decisions that leave the workspace as it is. */

const CHOICES_LISTED = 100;

/** Such as "step 3", "hunk 3.2" or "4 steps and 1 hunk". */
export function inWords(choices: readonly string[]): string {
  const kinds = Map.groupBy(choices, (choice) => (choice.includes(".") ? "hunk" : "step"));
  const words = Array.from(kinds, ([kind, some]) =>
    choices.length > 1 ? counted(some.length, kind) : `${kind} ${some}`,
  );
  return words.join(" and ");
}

function dependentsView(steps: Output<"dependents">, checkbox: HTMLElement): Child {
  const list = (safeguard: boolean, heading: Child): Child => {
    const texts = steps.filter((step) => step.safeguard === safeguard).map(({ text }) => text);
    return texts.length > 0 && [heading, h("div", "code", someOf(texts, CHOICES_LISTED))];
  };
  return [
    list(false, h("h3", {}, "These depend on it, and go too")),
    list(true, h("label", "check", checkbox, "Also reject these, which would destroy what it was meant to keep")),
  ];
}

export async function reject(review: Review, given: readonly string[]): Promise<void> {
  const { id, steps } = review;
  const choices = given.toSorted((a, b) => Number.parseInt(a, 10) - Number.parseInt(b, 10));
  const reason = reasonField({ required: true, pattern: ".*\\S.*" });
  const safeguard = h("input", { type: "checkbox", checked: true });
  const others = h("div", {}, h("p", "quiet", "Looking for steps that depend on it…"));
  let isListed = false;
  // The dialog opens at once, so that no key that a person types ahead is lost.
  const listing = ask("dependents", { id, choices }).then(
    (dependents) => {
      fill(others, dependentsView(dependents, safeguard));
      isListed = true;
      return dependents.length === 0;
    },
    (error) => {
      fill(others, banner("bad", messageOf(error)));
      return false;
    },
  );
  const texts = choices.map((choice) => `${choice}. ${steps[Number.parseInt(choice, 10) - 1]?.text}`);
  const isYes = await confirmOn(
    review,
    // A yes that came before the list counts only if the list is empty.
    {
      title: `Reject ${inWords(choices)}?`,
      yes: "Reject",
      isPossible: review.isOpen,
      isReady: async () => isListed || listing,
    },
    h("label", {}, "Reason", reason),
    h("div", "code", someOf(texts, CHOICES_LISTED)),
    others,
  );
  if (!isYes) return;
  await carryOut(review, "Rejecting", async () => {
    const request = { id, choices, because: reason.value, only: !safeguard.checked };
    const { rest, dependents } = await ask("reject", request, null);
    const message = [
      `Rejected ${inWords(choices)}. ${rest ? "The rest is this new plan." : "Nothing is left."}`,
      dependents.length > 0 && [" These depended on it, and went too:", someOf(dependents)],
    ];
    return { tone: "good", message, successor: rest };
  });
}

export function rebase(review: Review): Promise<void> {
  return carryOut(review, "Rebasing", async () => {
    const { rest, merged, conflicts } = await ask("rebase", { id: review.id }, null);
    review.conflicts.value = conflicts;
    if (conflicts.length > 0) return { tone: "bad", message: `${counted(conflicts.length, "path")} cannot be merged.` };
    if (rest === review.id) return { tone: "good", message: "There was nothing to merge." };
    const message = `Merged the edits to ${named(merged)}. ${rest ? "This is the new plan." : "Nothing is left to do."}`;
    return { tone: "good", message, successor: rest };
  });
}

export async function discard(review: Review): Promise<void> {
  const reason = reasonField();
  const isYes = await confirmOn(
    review,
    { title: "Discard this plan?", yes: "Discard", isPossible: review.isOpen },
    h("p", {}, "It can then never be committed."),
    h("label", {}, "Reason (optional)", reason),
  );
  if (!isYes) return;
  await carryOut(review, "Discarding", async () => {
    const { newer } = await ask("discard", { id: review.id, because: reason.value }, null);
    return {
      tone: "good",
      message: ["Discarded the plan.", newer && [" Later work is kept in ", planLink(newer), "."]],
    };
  });
}
