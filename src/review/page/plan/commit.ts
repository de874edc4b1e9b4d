import { computed } from "@preact/signals-core";
import type { CommitResult, Need, NumberedOperation } from "../../../index.ts";
import { printableLine } from "../../../util/printable.ts";
import { counted } from "../../../util/words.ts";
import { banner, type Child, h, someOf } from "../dom.ts";
import { longList } from "../lazy.ts";
import { ask } from "../server.ts";
import { bodyOf } from "./body.ts";
import { carryOut, confirmOn, type Outcome } from "./decide.ts";
import type { Review } from "./review.ts";

const NAMES = { size: 100, heightPx: 20 };
const STEPS = { size: 10, heightPx: 120 };

function outcomeOf({ error, committed, notes = [] }: CommitResult, verb: string): Outcome {
  if (error) return { tone: "bad", message: [h("strong", {}, error.code), " ", error.message, someOf(notes)] };
  return { tone: "good", message: [`${verb} ${counted(committed, "operation")}.`, someOf(notes)] };
}

/** Lists every name, however many, since the person is agreeing to them all. */
function listed(heading: string, names: string[]): Child {
  const { parts } = longList(names, NAMES, (some) => some.map((name) => h("p", "code", printableLine(name))));
  return names.length > 0 && h("div", {}, h("h3", {}, heading), parts);
}

function irreversible({ plan }: Review): string[] {
  return plan.operations
    .filter(({ warnings }) => warnings?.some(({ kind }) => kind === "irreversible"))
    .map(({ n, text }) => `${n}. ${text}`);
}

function promptsView(review: Review, prompts: Need[]): Child {
  const stepView = (n: number): Child => {
    const step = review.steps[n - 1] as NumberedOperation;
    return h("section", "step", h("div", "title code", `${n}. ${step.text}`), bodyOf(review, step).element);
  };
  const byReason = Map.groupBy(prompts, ({ rule, reason }) => `[${rule}] ${reason}`);
  return Array.from(byReason, ([reason, needs]) => {
    const numbers = [...new Set(needs.flatMap(({ operations }) => operations))];
    return h("div", {}, h("h3", {}, reason), longList(numbers, STEPS, (some) => some.map(stepView)).parts);
  });
}

export async function commit(review: Review): Promise<void> {
  const { id, plan, selection } = review;
  const accepted = Object.entries(review.validity.value?.inputDigests ?? {});
  const prompts = plan.needs.filter(({ kind }) => kind === "prompt");
  const others = plan.needs.filter(({ kind }) => kind !== "prompt").map(({ reason }) => reason);
  const answers = prompts.length > 0 ? { yes: "Approve and commit", no: "Refuse" } : { yes: "Commit" };
  const isYes = await confirmOn(
    review,
    { title: "Commit this plan?", ...answers, isPossible: review.mayCommit },
    selection.value.size > 0 && banner("wary", "What you have selected is not rejected yet. All steps are committed."),
    listed(
      "You are accepting that these inputs have changed",
      accepted.map(([path]) => path),
    ),
    listed("An undo cannot take these back", irreversible(review)),
    listed("You are vouching for the plan despite this", [...new Set(others)]),
    promptsView(review, prompts),
  );
  if (isYes) {
    const approved = prompts.map(({ actor, action, resource }) => ({ actor, action, resource }));
    await carryOut(review, "Committing", async () =>
      outcomeOf(await ask("commit", { id, accepted, approved }, null), "Committed"),
    );
  } else if (isYes === false && prompts.length > 0) {
    await carryOut(review, "Refusing", async () => {
      const { isAsked } = await ask("refuse", { id }, null);
      return { tone: "good", message: ["Nothing was committed.", isAsked && " Your no is in the audit trail."] };
    });
  }
}

export async function undo(review: Review): Promise<void> {
  const isYes = await confirmOn(
    review,
    { title: "Undo this commit?", yes: "Undo", isPossible: computed(() => review.plan.status === "committed") },
    h("p", {}, "Every file that it changed is put back."),
    listed("These were performed, and stay so", irreversible(review)),
  );
  if (!isYes) return;
  await carryOut(review, "Undoing", async () => outcomeOf(await ask("undo", { id: review.id }, null), "Undid"));
}
