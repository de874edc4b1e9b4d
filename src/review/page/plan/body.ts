import { computed } from "@preact/signals-core";
import type { NumberedOperation } from "../../../index.ts";
import { languageOf } from "../diff/colour.ts";
import { imagesView, imageTypeOf } from "../diff/images.ts";
import { diffView, textView } from "../diff/view.ts";
import { button, type Child, h } from "../dom.ts";
import { type Fetched, fetched } from "../lazy.ts";
import { ask } from "../server.ts";
import { live } from "../visit.ts";
import type { Review } from "./review.ts";

export interface Controls {
  hunk(number: number): Child;
  /** A link to another step. */
  step(n: number): Child;
}

/** What a step does: a file's diff, or an effect's argument and result. Without `controls` it can only be read. */
export function bodyOf(review: Review, step: NumberedOperation, controls?: Controls): Fetched {
  const { kind, edited, replaces } = step;
  if (edited || (replaces && kind !== "mkdir") || ["create", "overwrite", "delete"].includes(kind)) {
    return fetched(() => fileView(review, step, controls));
  }
  return { element: h("div", {}, kind === "effect" && effectView(review, step, controls)), load: async () => {} };
}

async function fileView(review: Review, step: NumberedOperation, controls?: Controls, text = false): Promise<Child> {
  const { n, path = "" } = step;
  const language = languageOf(path);
  const [diff] = await ask("diff", { id: review.id, n, text });
  const { hunks = [], note = "No text changes.", omitted, coarse } = diff ?? {};
  const imageType = !text && omitted !== "withheld" && imageTypeOf(language);
  const images = imageType && imagesView(imageType, await ask("versions", { id: review.id, n }));
  if (hunks.length > 0) {
    const caveat = coarse && h("p", "note", "The lines could not be matched in time, so all are shown as replaced.");
    return [images, caveat, diffView(hunks, language, controls?.hunk)];
  }
  const showText = (): void => remark.replaceWith(fetched(() => fileView(review, step, controls, true)).element);
  const remark = h("p", "note", note, omitted === "binary" && button("Show as text", showText, { className: "link" }));
  return [images, remark];
}

function effectView(review: Review, { n, input, uses = [] }: NumberedOperation, controls?: Controls): Child {
  const json = (value: unknown): string | undefined => JSON.stringify(value, null, 2);
  const result = computed(() => json(review.plan.operations[n - 1]?.result));
  const users = review.steps.filter((other) => other.uses?.includes(n)).map((other) => other.n);
  const references = (label: string, numbers: number[]): Child =>
    numbers.length > 0 &&
    h(
      "p",
      "note",
      label,
      numbers.map((other) => controls?.step(other) ?? ` step ${other}`),
    );
  return [
    references("The commit fills in the result of", uses),
    textView(json(input) ?? "null", "json"),
    references("Its result goes into", users),
    live(h("div", "result"), () => result.value && [h("p", "note", "It returned:"), textView(result.value, "json")]),
  ];
}
