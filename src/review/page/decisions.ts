import type { CommitResult, NumberedOperation, PlanView, Validity } from "../../index.ts";
import { counted } from "../../util/words.ts";
import { announce, confirm } from "./dialogs.ts";
import { type Child, fill, h, someOf } from "./dom.ts";
import { ask } from "./server.ts";

/** What a person can decide. Each is confirmed first, and acts on exactly the plan that is on the page. */

function showAgain(id: string): void {
  if (location.hash === `#${id}`) dispatchEvent(new Event("hashchange"));
  else location.hash = id;
}

function conclude({ id }: PlanView, { error, committed, notes = [] }: CommitResult, verb: string): void {
  if (error) announce("bad", h("strong", {}, error.code), " ", error.message, someOf(notes));
  else announce("good", `${verb} ${counted(committed, "operation")}.`, someOf(notes));
  showAgain(id);
}

export async function commit(plan: PlanView, { changedInputs }: Validity): Promise<void> {
  const acceptChangedInputs = changedInputs.length > 0;
  const agreed = await confirm(
    "Commit this plan?",
    plan.needs.length > 0 ? "Approve and commit" : "Commit",
    h("p", {}, plan.summary),
    plan.needs.length > 0 && [
      h("h3", {}, "You are approving"),
      someOf(
        plan.needs.map(({ reason }) => reason),
        plan.needs.length,
      ),
    ],
    acceptChangedInputs && [h("h3", {}, "You are accepting that these inputs have changed"), someOf(changedInputs)],
  );
  if (!agreed) return;
  announce("good", "Committing…");
  conclude(
    plan,
    await ask("commit", { id: plan.id, acceptChangedInputs, approved: plan.needs.length > 0 }),
    "Committed",
  );
}

export async function undo(plan: PlanView): Promise<void> {
  if (!(await confirm("Undo this commit?", "Undo", h("p", {}, "Every file that it changed is put back.")))) return;
  conclude(plan, await ask("undo", { id: plan.id }), "Undid");
}

export async function discard({ id }: PlanView): Promise<void> {
  if (!(await confirm("Discard this plan?", "Discard", h("p", {}, "It can then never be committed.")))) return;
  await ask("discard", { id });
  announce("good", "Discarded the plan.");
  showAgain(id);
}

function dependentsView(steps: { text: string; safeguard: boolean }[], checkbox: HTMLElement): Child {
  const texts = (safeguard: boolean): string[] =>
    steps.filter((step) => step.safeguard === safeguard).map(({ text }) => text);
  const [required, safeguards] = [texts(false), texts(true)];
  return [
    required.length > 0 && [h("h3", {}, "These depend on it, and go too"), h("div", "code", someOf(required))],
    safeguards.length > 0 && [
      h("label", "check", checkbox, "Also reject these, which would destroy what it was meant to keep"),
      h("div", "code", someOf(safeguards)),
    ],
  ];
}

export async function reject({ id }: PlanView, { n, text }: NumberedOperation): Promise<void> {
  const reason = h("input", { required: true, pattern: ".*\\S.*", maxLength: 2000 });
  const safeguard = h("input", { type: "checkbox", checked: true });
  const others = h("div");
  // The dialog opens at once, so that no key that a person types ahead is lost.
  const listing = ask("dependents", { id, n }).then((steps) => fill(others, dependentsView(steps, safeguard)));
  const asking = confirm(`Reject step ${n}?`, "Reject", h("p", "code", text), h("label", {}, "Reason", reason), others);
  const [agreed] = await Promise.all([asking, listing]);
  if (!agreed) return;
  const { rest, dependents } = await ask("reject", { id, n, because: reason.value, only: !safeguard.checked });
  announce(
    "good",
    `Rejected step ${n}. ${rest ? "The rest is this new plan." : "Nothing is left."}`,
    dependents.length > 0 && [" These depended on it, and went too:", someOf(dependents)],
  );
  showAgain(rest ?? id);
}
