import { common, createLowlight } from "lowlight";
import type { Span } from "./words.ts";

/** A grammar can take quadratic time, and a guest chooses the text. Past these, it stays plain. */
const LIMITS = { lineCharacters: 500, characters: 16_000, ms: 1000 };

const lowlight = createLowlight(common);
/** Grammars that some text has held up. They are not tried again. */
const slow = new Set<string>();

type Tree = ReturnType<typeof lowlight.highlight>["children"];

/** A file's extension, or its whole name, is what the grammars are known by. */
export function languageOf(path: string): string {
  return path.split(/[/.]/).at(-1) as string;
}

/** The colours of each of some consecutive lines. The highlighter gives a tree, so no markup is ever parsed. */
export function coloursOf(lines: readonly string[], language: string): Span[][] {
  const text = lines.map((line) => (line.length > LIMITS.lineCharacters ? "" : line)).join("\n");
  if (!lowlight.registered(language) || slow.has(language) || text.length > LIMITS.characters) return [];
  const start = performance.now();
  const { children } = lowlight.highlight(language, text);
  if (performance.now() - start > LIMITS.ms) slow.add(language);

  const spans: Span[][] = [[]];
  const walk = (nodes: Tree, className: string): void => {
    for (const node of nodes) {
      if (node.type === "element") walk(node.children, (node.properties.className as string[]).join(" "));
      if (node.type !== "text") continue;
      for (const [index, piece] of node.value.split("\n").entries()) {
        if (index > 0) spans.push([]);
        const line = spans.at(-1) as Span[];
        line.push({ end: (line.at(-1)?.end ?? 0) + piece.length, className });
      }
    }
  };
  walk(children, "");
  return spans;
}
