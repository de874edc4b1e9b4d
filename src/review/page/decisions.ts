import type { CommitResult, NumberedOperation, PlanView, Validity } from "../../index.ts";
import { counted } from "../../protocol/words.ts";
import { announce, confirm } from "./dialogs.ts";
import { h, someOf } from "./dom.ts";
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

export async function reject({ id }: PlanView, { n, text }: NumberedOperation): Promise<void> {
  const reason = h("input", { required: true, pattern: ".*\\S.*", maxLength: 2000 });
  if (!(await confirm(`Reject step ${n}?`, "Reject", h("p", "code", text), h("label", {}, "Reason", reason)))) return;
  const { rest, dependents } = await ask("reject", { id, n, because: reason.value });
  announce(
    "good",
    `Rejected step ${n}. ${rest ? "The rest is this new plan." : "Nothing is left."}`,
    dependents.length > 0 && [" These depended on it, and went too:", someOf(dependents)],
  );
  showAgain(rest ?? id);
}
