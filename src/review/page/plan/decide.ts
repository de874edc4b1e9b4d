import { messageOf } from "../../../protocol/errors.ts";
import { announce, type Confirmation, confirm, notice } from "../dialogs.ts";
import { type Child, fill, h, planLink } from "../dom.ts";
import { NoAnswer, outage } from "../server.ts";
import { watch } from "../visit.ts";
import { handovers } from "./place.ts";
import { opened, type Review, underWay } from "./review.ts";

/** What all decisions share. Each acts on exactly the plan that is on the page. */

export interface Outcome {
  tone: "good" | "bad";
  message: Child;
  /** The plan that takes this one's place. */
  successor?: string;
}

/** A dialog that names its plan, and closes if the decision stops being possible. */
export async function confirmOn(
  review: Review,
  { isPossible, ...confirmation }: Confirmation & { isPossible: { readonly value: boolean } },
  ...content: Child[]
): Promise<boolean | undefined> {
  const { id, title, summary } = review.plan;
  const withdrawal = new AbortController();
  watch(() => isPossible.value || withdrawal.abort());
  const subject = h("p", "subject", h("strong", {}, title), " ", h("span", "code", id), h("span", "quiet", summary));
  const answer = await confirm({ ...confirmation, signal: withdrawal.signal }, subject, content);
  if (withdrawal.signal.aborted) announce("wary", "The plan changed while you were deciding, so nothing was done.");
  return answer;
}

function failure(error: unknown): Outcome {
  const doubt = error instanceof NoAnswer && " It may have gone ahead all the same: see the plan's status.";
  return { tone: "bad", message: [messageOf(error), doubt] };
}

/** Sends a decision. No other can be made until the page shows what came of it. */
export async function carryOut(review: Review, activity: string, work: () => Promise<Outcome>): Promise<void> {
  const { id } = review;
  fill(notice);
  underWay.value = { ...underWay.value, [id]: activity };
  const { tone, message, successor } = await work().catch(failure);
  // The person may have left the plan meanwhile, and may have come back.
  const isHere = (): boolean => opened.value?.id === id;
  if (successor && isHere()) {
    handovers.set(successor, { from: id, message });
    location.hash = successor;
  } else {
    await opened.value?.refresh().catch((error) => {
      outage.value = messageOf(error);
    });
    if (isHere()) announce(tone, message);
    // Above another plan, good news would mislead, and bad news must say whose it is.
    else if (tone === "bad") announce(tone, "Plan ", planLink(id), ", which is not this one: ", message);
  }
  underWay.value = { ...underWay.value, [id]: undefined };
}
