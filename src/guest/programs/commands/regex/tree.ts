import { Failure } from "../../system.ts";

/** A parsed POSIX regular expression. Each `source` is JavaScript's, for the `v` flag. */
export type Node =
  | { kind: "character"; source: string }
  | { kind: "assertion"; source: string }
  | { kind: "sequence" | "choice"; items: Node[] }
  | { kind: "group"; index: number; body: Node }
  | { kind: "repeat"; min: number; max: number; body: Node }
  | { kind: "reference"; index: number };

/** A pattern that is wrong. The message is GNU's, and the status that of grep, diff and expr. */
export class RegexError extends Failure {
  override readonly status = 2;
}

export function someNode(node: Node, test: (node: Node) => boolean): boolean {
  if (test(node)) return true;
  if ("items" in node) return node.items.some((item) => someNode(item, test));
  return "body" in node && someNode(node.body, test);
}

/** How many characters every match has, or NaN if that varies. */
function widthOf(node: Node): number {
  switch (node.kind) {
    case "character":
      return 1;
    case "assertion":
      return 0;
    case "group":
      return widthOf(node.body);
    case "sequence":
      return node.items.reduce((sum, item) => sum + widthOf(item), 0);
    case "choice":
      return node.items.map(widthOf).reduce((one, other) => (one === other ? one : Number.NaN));
    case "repeat":
      return node.min === node.max ? node.min * widthOf(node.body) : Number.NaN;
    case "reference":
      return Number.NaN;
  }
}

/**
 * Whether a backtracking engine's first match is also the longest. It is in a row of fixed-width parts and repeated
 * characters: a longer match would overtake the first inside some repeat, where the engine would have taken more too.
 */
export function firstIsLongest(node: Node): boolean {
  if (node.kind === "group") return firstIsLongest(node.body);
  if (node.kind === "sequence") return node.items.every(firstIsLongest);
  return (node.kind === "repeat" && widthOf(node.body) === 1) || widthOf(node) >= 0;
}

/** JavaScript forgets a group at each round of a repeat around it. POSIX keeps its last match. */
export function forgetsGroups(node: Node): boolean {
  if (node.kind !== "repeat") return false;
  const { body, max } = node;
  if (body.kind === "group" && !someNode(body.body, ({ kind }) => kind === "group")) return false;
  return max > 1 && someNode(body, ({ kind }) => kind === "group");
}

/** JavaScript could take exponential time over such a node, or would match an unset group as empty. */
export function isInexact(node: Node): boolean {
  return node.kind === "reference" || (node.kind === "repeat" && node.max > 4 && !(widthOf(node.body) >= 0));
}

/** In JavaScript's syntax. An inexact node becomes something that matches at least as much, and is quick. */
export function sourceOf(node: Node): string {
  switch (node.kind) {
    case "character":
    case "assertion":
      return node.source;
    case "sequence":
      return node.items.map(sourceOf).join("");
    case "choice":
      return `(?:${node.items.map(sourceOf).join("|")})`;
    case "group":
      return `(${sourceOf(node.body)})`;
    case "reference":
      return "[\\s\\S]*?";
    case "repeat":
      if (isInexact(node)) return `[${charactersOf(node.body)}]*`;
      return `(?:${sourceOf(node.body)}){${node.min},${Number.isFinite(node.max) ? node.max : ""}}`;
  }
}

/** Matches wherever `node` does, if perhaps from a later start. A leading `.*` would be tried from every position. */
export function withoutLead(node: Node): Node {
  if (node.kind === "group") return withoutLead(node.body);
  if (node.kind === "choice") return { ...node, items: node.items.map(withoutLead) };
  if (node.kind === "repeat") return node.min === 0 ? { kind: "sequence", items: [] } : { ...node, max: node.min };
  if (node.kind !== "sequence") return node;
  for (const [index, item] of node.items.entries()) {
    const first = withoutLead(item);
    if (sourceOf(first) !== "") return { ...node, items: [first, ...node.items.slice(index + 1)] };
  }
  return { ...node, items: [] };
}

function charactersOf(node: Node): string {
  if ("items" in node) return node.items.map(charactersOf).join("");
  if ("body" in node) return charactersOf(node.body);
  return node.kind === "character" ? node.source : node.kind === "reference" ? "\\s\\S" : "";
}
