import type { Question } from "../questions.ts";
import { confirm } from "./dialogs.ts";
import { textView } from "./diff/view.ts";
import { h } from "./dom.ts";
import { ask } from "./server.ts";

let open: { id: string; withdrawal: AbortController } | undefined;

/** Shows the prompt that a commit waits on, and takes away one that it no longer does. */
export async function putQuestion(question: Question | undefined): Promise<void> {
  if (question?.id === open?.id) return;
  open?.withdrawal.abort();
  open = question && { id: question.id, withdrawal: new AbortController() };
  if (!question) return;
  const { id, plan, action, resource, reason, detail = "" } = question;
  const isYes = await confirm(
    {
      title: `The commit of plan ${plan} needs an answer`,
      yes: "Approve",
      no: "Refuse",
      signal: open?.withdrawal.signal,
    },
    h("h3", "code", `${action} ${resource}`),
    h("p", {}, reason),
    textView(detail, "json"),
  );
  try {
    if (isYes !== undefined) await ask("answer", { id, isYes });
  } finally {
    // If it is still open, the next poll puts it again.
    if (open?.id === id) open = undefined;
  }
}
