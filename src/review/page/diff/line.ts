import { hasUnprintable } from "../../../util/printable.ts";
import { counted } from "../../../util/words.ts";
import { button, type Child, fill, h } from "../dom.ts";
import type { Line } from "./lines.ts";
import type { Span } from "./words.ts";

/** A stretch of one colour and one state that is longer than `over` shows only `ends` characters at each end. */
const FOLD = { over: 1000, ends: 160, step: 20_000 };

/** The nearest place to cut that is not inside a character. */
function cutAt(text: string, at: number): number {
  return (text.codePointAt(at - 1) ?? 0) > 0xffff ? at + 1 : at;
}

function unfolder(text: string): HTMLElement {
  let shown = 0;
  const label = (): string => counted(text.length - shown, "more character");
  const unfold = (): void => {
    const end = cutAt(text, shown + FOLD.step);
    fold.before(h("span", {}, text.slice(shown, end)));
    shown = end;
    if (shown >= text.length) fold.remove();
    else fill(fold, label());
  };
  const fold = button(label(), unfold, { className: "fold" });
  return fold;
}

function folded(text: string): Child {
  if (text.length <= FOLD.over) return text;
  const [from, to] = [cutAt(text, FOLD.ends), cutAt(text, text.length - FOLD.ends)];
  return [text.slice(0, from), unfolder(text.slice(from, to)), text.slice(to)];
}

/** Cuts the text wherever a span of any layer ends. */
function pieces(text: string, layers: Span[][]): Child {
  const ends = [...new Set([...layers.flat().map(({ end }) => cutAt(text, end)), text.length])].sort((a, b) => a - b);
  return ends.map((end, index) => {
    const start = ends[index - 1] ?? 0;
    const className = layers.map((spans) => spans.find((span) => span.end > start)?.className ?? "").join(" ");
    const piece = folded(text.slice(start, end));
    return end > start && (className.trim() ? h("span", className, piece) : piece);
  });
}

export function lineView(line: Line, side: "old" | "new", layers: Span[][]): HTMLElement {
  const [tag, tone] = !line.new
    ? (["del", "removed"] as const)
    : !line.old
      ? (["ins", "added"] as const)
      : (["span", "kept"] as const);
  const remarks = [
    hasUnprintable(line.text) && h("span", "badge wary", "hidden characters, spelt out"),
    line.unended && tone !== "kept" && h("span", "badge", "no final newline"),
  ];
  return h(
    "div",
    `line ${side} ${tone}`,
    h("span", "number old", `${line.old ?? ""}`),
    h("span", "number new", `${line.new ?? ""}`),
    h("div", "text", h(tag, {}, pieces(line.text, layers)), remarks),
  );
}
