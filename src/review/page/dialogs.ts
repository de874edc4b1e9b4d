import { button, type Child, fill, h } from "./dom.ts";

export const notice = h("div", { id: "notice", role: "status" });

/** Says how the last action went. It stays until the next. */
export function announce(tone: "good" | "bad", ...content: Child[]): void {
  fill(
    notice,
    h(
      "div",
      `banner ${tone}`,
      h("div", {}, content),
      button("Dismiss", () => fill(notice)),
    ),
  );
}

/** Resolves to whether the person agreed. With no field to fill in, Cancel has the focus. */
export function confirm(title: string, verb: string, ...content: Child[]): Promise<boolean> {
  const { promise, resolve } = Promise.withResolvers<boolean>();
  const onsubmit = (event: Event): void => {
    event.preventDefault();
    dialog.close("yes");
  };
  const onclose = (): void => {
    dialog.remove();
    resolve(dialog.returnValue === "yes");
  };
  const buttons = h(
    "div",
    "actions",
    button("Cancel", () => dialog.close()),
    h("button", "primary", verb),
  );
  const dialog: HTMLDialogElement = h(
    "dialog",
    { onclose, ariaLabel: title },
    h("form", { onsubmit }, h("h2", {}, title), content, buttons),
  );
  document.body.append(dialog);
  dialog.showModal();
  return promise;
}
