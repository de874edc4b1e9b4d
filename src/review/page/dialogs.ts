import { banner, button, type Child, fill, h } from "./dom.ts";
import { thisVisit } from "./visit.ts";

export const notice = h("div", { id: "notice", role: "status" });

/** Says how the last action went. It stays until the next, or until the address changes. */
export function announce(tone: "good" | "wary" | "bad", ...content: Child[]): void {
  fill(
    notice,
    banner(
      tone,
      content,
      button("Dismiss", () => fill(notice)),
    ),
  );
}

export interface Confirmation {
  title: string;
  yes?: string;
  no?: string;
  /** Closes the dialog unanswered, as the end of the visit does. */
  signal?: AbortSignal;
  /** A yes waits for this, and does not count if it gives false. */
  isReady?(): Promise<boolean>;
}

/** Resolves to the person's answer, or to nothing if the question was withdrawn. Yes never has the focus at first. */
export function confirm(confirmation: Confirmation, ...content: Child[]): Promise<boolean | undefined> {
  const { title, yes, no = "Cancel", isReady } = confirmation;
  const withdrawal = AbortSignal.any([thisVisit(), confirmation.signal ?? thisVisit()]);
  const { promise, resolve } = Promise.withResolvers<boolean | undefined>();
  const end = (answer?: boolean): void => {
    dialog.close();
    dialog.remove();
    resolve(answer);
  };
  const onsubmit = async (event: Event): Promise<void> => {
    event.preventDefault();
    if (!isReady || (await isReady())) end(true);
  };
  const body = h("div", "body", content);
  const autofocus = !body.querySelector("[autofocus]");
  const buttons = [button(no, () => end(false), { autofocus }), yes && h("button", "primary", yes)];
  const dialog: HTMLDialogElement = h(
    "dialog",
    { onclose: () => end(false), ariaLabel: title },
    h("form", { onsubmit }, h("h2", {}, title), body, h("div", "actions", buttons)),
  );
  withdrawal.addEventListener("abort", () => end());
  document.body.append(dialog);
  dialog.showModal();
  return promise;
}

export function reasonField(properties: Partial<HTMLInputElement> = {}): HTMLInputElement {
  return h("input", { autofocus: true, maxLength: 2000, ...properties });
}
