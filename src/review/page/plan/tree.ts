import { computed, signal, untracked } from "@preact/signals-core";
import { printableLine } from "../../../util/printable.ts";
import { type Child, fill, h } from "../dom.ts";
import { type LongList, longList } from "../lazy.ts";
import { bound, watch } from "../visit.ts";
import { type Node, outline } from "./outline.ts";
import type { Review } from "./review.ts";
import type { StepList } from "./steps.ts";

const ROWS = { size: 60, heightPx: 24 };
const INDENT_PX = 12;

/** The file tree is one stop for the Tab key. Within it, the arrows move a cursor, which also follows the reader. */
export function treeView(review: Review, list: StepList): HTMLElement {
  const folded = signal<ReadonlySet<string>>(new Set());
  const nodes = computed(() => outline(list.shown.value, folded.value));
  const troubled = computed(() => review.stale.value.union(new Set(review.blocked.value.map(({ n }) => n))));
  const cursor = signal(0);
  let rows: LongList | undefined;

  const isSelected = ({ numbers }: Node): boolean => numbers.every((n) => review.selection.value.has(`${n}`));
  const select = (node: Node): unknown => review.isOpen.value && review.select(node.numbers, !isSelected(node));
  const fold = ({ folder }: Node, isFolded: boolean): void => {
    if (folder) folded.value = folded.value[isFolded ? "union" : "difference"](new Set([folder]));
  };
  const open = (node: Node): unknown =>
    node.folder ? fold(node, !folded.value.has(node.folder)) : list.reveal(node.numbers[0] as number);

  function moveTo(index: number): void {
    if (!nodes.value[index]) return;
    cursor.value = index;
    rows?.ensure(index);
    tree.setAttribute("aria-activedescendant", `node-${index}`);
    // `scrollIntoView` would scroll the window too.
    const top = index * ROWS.heightPx;
    tree.scrollTop = Math.min(top, Math.max(tree.scrollTop, top + ROWS.heightPx - tree.clientHeight));
  }

  function rowView(node: Node, index: number): Child {
    const { name, depth, numbers, kind = "", folder } = node;
    const checkbox = h("input", { type: "checkbox", tabIndex: -1, ariaHidden: "true" });
    const onclick = ({ target }: Event): void => {
      moveTo(index);
      (target === checkbox ? select : open)(node);
    };
    const ariaExpanded = folder ? `${!folded.value.has(folder)}` : null;
    const label = printableLine(name);
    const row = h(
      "div",
      { id: `node-${index}`, role: "treeitem", ariaLevel: `${depth + 1}`, ariaExpanded, title: label, onclick },
      h("span", `name ${kind}`, label),
      bound(checkbox, () => ({ hidden: !review.isOpen.value, checked: isSelected(node) })),
    );
    row.style.paddingLeft = `${depth * INDENT_PX}px`;
    return bound(row, () => ({
      ariaSelected: `${isSelected(node)}`,
      ariaCurrent: cursor.value === index ? "true" : null,
      className: numbers.some((n) => troubled.value.has(n)) ? "troubled" : "",
    }));
  }

  function onkeydown(event: KeyboardEvent): void {
    const [at, node] = [cursor.value, nodes.value[cursor.value]];
    if (!node) return;
    const parent = (): number => nodes.value.findLastIndex(({ depth }, index) => index < at && depth < node.depth);
    const action = {
      ArrowDown: () => moveTo(at + 1),
      ArrowUp: () => moveTo(at - 1),
      Home: () => moveTo(0),
      End: () => moveTo(nodes.value.length - 1),
      ArrowLeft: () => (node.folder && !folded.value.has(node.folder) ? fold(node, true) : moveTo(parent())),
      ArrowRight: () => fold(node, false),
      Enter: () => open(node),
      " ": () => select(node),
    }[event.key];
    if (action) event.preventDefault();
    action?.();
  }

  const properties = { role: "tree", ariaLabel: "Files", ariaMultiSelectable: "true", ariaKeyShortcuts: "t" };
  const tree = h("div", { ...properties, tabIndex: 0, onkeydown });
  watch(() => {
    const all = nodes.value;
    untracked(() => {
      rows = longList(all, ROWS, (some, first) => some.map((node, index) => rowView(node, first + index)));
      const { scrollTop } = tree;
      fill(tree, rows.parts);
      tree.scrollTop = scrollTop;
      if (cursor.value >= all.length) moveTo(0);
    });
  });
  watch(() => {
    const n = list.current.value;
    if (n) untracked(() => moveTo(nodes.value.findLastIndex(({ numbers }) => numbers.includes(n))));
  });
  return tree;
}
