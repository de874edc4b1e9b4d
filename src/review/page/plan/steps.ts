import { computed, signal, untracked } from "@preact/signals-core";
import type { NumberedOperation } from "../../../index.ts";
import { type Child, h } from "../dom.ts";
import { shortcutOf } from "../keys.ts";
import { type LongList, longList } from "../lazy.ts";
import { live } from "../visit.ts";
import { keyOf, type Place } from "./place.ts";
import type { Review } from "./review.ts";
import { type StepView, type Surroundings, stepView } from "./step.ts";

const STEPS = { size: 20, heightPx: 160 };

/** The top of the window is covered by the header and the toolbar, down to here. */
function coveredPx(): number {
  return Number.parseFloat(getComputedStyle(document.documentElement).scrollPaddingTop);
}

/** All the steps of a plan in one scroll, and the reviewer's place among them. */
export class StepList implements Surroundings {
  readonly element: HTMLElement;
  readonly closed: Set<string>;
  readonly filter = signal("");
  /** Narrows the list to these numbers, such as those of a risk. */
  readonly only = signal<ReadonlySet<number>>();
  /** The number of the step that is being read. */
  readonly current = signal<number>();
  readonly shown = computed(() => {
    const [words, only] = [this.filter.value.toLowerCase(), this.only.value];
    return this.#review.steps.filter(({ n, text }) => (only?.has(n) ?? true) && text.toLowerCase().includes(words));
  });
  readonly #review: Review;
  readonly #views = new Map<number, StepView>();
  #list: LongList | undefined;
  #lastPicked: string | undefined;

  constructor(review: Review, place: Place | undefined) {
    this.#review = review;
    this.closed = new Set(place?.closed);
    this.filter.value = place?.filter ?? "";
    this.element = live(h("div", "steps"), () => this.#draw(this.shown.value));
    const options = { signal: review.visit };
    addEventListener("keydown", (event) => this.#onKey(event), options);
    addEventListener("scroll", () => this.#noteCurrent(), options);
    this.element.addEventListener("focusin", () => this.#noteCurrent());
  }

  /** Scrolls to a step, and gives it the focus. */
  async reveal(n: number, topPx = coveredPx()): Promise<void> {
    const step = this.#review.steps[n - 1] as NumberedOperation;
    if (!this.shown.value.includes(step)) this.showAll();
    const index = this.shown.value.indexOf(step);
    for (const near of [index - 1, index, index + 1]) this.#list?.ensure(near);
    const { element, toggle, load } = this.#viewOf(step);
    const scroll = (): void => scrollBy(0, element.getBoundingClientRect().top - topPx);
    scroll();
    toggle.focus({ preventScroll: true });
    if (!element.querySelector(".loading")) return;
    // Until its diff has come, the page may be too short to scroll so far.
    await load();
    if (document.activeElement === toggle) scroll();
  }

  showAll(): void {
    this.filter.value = "";
    this.only.value = undefined;
  }

  showOnly(numbers: readonly number[]): void {
    this.filter.value = "";
    this.only.value = new Set(numbers);
    if (numbers[0]) this.reveal(numbers[0]);
  }

  pick(choice: string, isSelected: boolean, isRange: boolean): void {
    const choices = this.shown.value.map(({ n }) => `${n}`);
    const ends = [choices.indexOf(choice), choices.indexOf(this.#lastPicked ?? "")];
    const range = isRange && !ends.includes(-1) && choices.slice(Math.min(...ends), Math.max(...ends) + 1);
    this.#review.select(range || [choice], isSelected);
    this.#lastPicked = choice;
  }

  get place(): Place {
    const { steps, selection } = this.#review;
    const view = scrollY > 0 || this.element.contains(document.activeElement) ? this.#beingRead() : undefined;
    const at = view ? this.shown.value.indexOf(view.step) : -1;
    const anchors = view ? [...this.shown.value.slice(at), ...this.shown.value.slice(0, at).reverse()] : [];
    return {
      filter: this.filter.value,
      closed: this.closed,
      selected: new Set(steps.filter(({ n }) => selection.value.has(`${n}`)).map(keyOf)),
      anchors: anchors.map(keyOf),
      topPx: view?.element.getBoundingClientRect().top ?? 0,
    };
  }

  returnTo({ anchors, topPx, selected }: Place): void {
    const numbers = new Map(this.#review.steps.map((step) => [keyOf(step), step.n]));
    const stillThere = (keys: Iterable<string>): number[] => [...keys].flatMap((key) => numbers.get(key) ?? []);
    if (this.#review.isOpen.value) this.#review.select(stillThere(selected), true);
    // All that the filter matched may have been rejected.
    if (this.shown.value.length === 0) this.showAll();
    const [n] = stillThere(anchors);
    if (n) this.reveal(n, numbers.has(anchors[0] as string) ? topPx : Math.max(topPx, coveredPx()));
  }

  #draw(steps: NumberedOperation[]): Child {
    this.#list = untracked(() => longList(steps, STEPS, (some) => some.map((step) => this.#viewOf(step).element)));
    return steps.length > 0 ? this.#list.parts : h("p", "note", "No step matches.");
  }

  #viewOf(step: NumberedOperation): StepView {
    if (!this.#views.has(step.n)) this.#views.set(step.n, stepView(this.#review, step, this));
    return this.#views.get(step.n) as StepView;
  }

  /** The step with the focus if that is in the window, and otherwise the topmost there. */
  #beingRead(): StepView | undefined {
    const top = coveredPx();
    const inWindow = [...this.#views.values()].filter(({ element }) => {
      const box = element.getBoundingClientRect();
      return box.bottom > top && box.top < innerHeight;
    });
    const focused = inWindow.find(({ element }) => element.contains(document.activeElement));
    return focused ?? inWindow.sort((a, b) => a.step.n - b.step.n)[0];
  }

  #noteCurrent(): void {
    this.current.value = this.#beingRead()?.step.n;
  }

  #onKey(event: KeyboardEvent): void {
    const key = shortcutOf(event);
    if (key !== "j" && key !== "k") return;
    const [steps, view] = [this.shown.value, this.#beingRead()];
    const stride = view?.element.contains(document.activeElement) ? (key === "j" ? 1 : -1) : 0;
    const next = steps[view ? steps.indexOf(view.step) + stride : 0];
    if (next) this.reveal(next.n);
  }
}
