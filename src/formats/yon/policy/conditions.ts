import { quote } from "../report.ts";

export type ResourceKind = "path" | "host" | "model" | "resource";

/** Holds where the resource matches any of the gate's `patterns`. With no kind and no pattern, it never holds. */
export interface Condition {
  kind?: ResourceKind;
  patterns: string[];
}

export const SUBJECTS: ReadonlyMap<string, ResourceKind> = new Map([
  ["path", "path"],
  ["domain", "host"],
  ["domains", "host"],
  ["host", "host"],
  ["model", "model"],
  ["resource", "resource"],
]);

const CLAUSE = /^(?:args\.)?(\w+)\s*(==|\b(?:in|under|matches)\b)\s*(.+)$/s;
const WORD = /"([^"]+)"|'([^']+)'|([^\s,"'[\]=!<>&|()]+)|(\S)/g;

/** The condition, undefined if it always holds, or else why it cannot be evaluated. */
export function parseCondition(written: string): Condition | undefined | string {
  const text = written.trim();
  if (text.toLowerCase() === "true") return undefined;
  if (text.toLowerCase() === "false") return { patterns: [] };
  const [, subject = "", operator, operand = ""] = CLAUSE.exec(text) ?? [];
  const kind = SUBJECTS.get(subject);
  const values = valuesOf(operand);
  if (!kind || !values || (operator === "under" && kind !== "path")) {
    const forms = "path under 'out', path matches '**/*.md', domain == 'example.com' or model in ['a/b', 'c/d']";
    return `The condition ${quote(text)} cannot be evaluated. Write true, false, or one test such as ${forms}.`;
  }
  if (operator !== "matches" && kind !== "host" && values.some((value) => /[*?[\]{}\\]/.test(value))) {
    return `The condition ${quote(text)} holds a wildcard. Use 'matches' for that.`;
  }
  return { kind, patterns: operator === "under" ? values.map((folder) => `${folder}/**`) : values };
}

/** One value, or a list of them in brackets. */
function valuesOf(operand: string): string[] | undefined {
  const list = /^\[(.*)\]$/s.exec(operand)?.[1];
  const words = [...(list ?? operand).matchAll(WORD)].filter(([word]) => list === undefined || word !== ",");
  const values = words.flatMap(([, double, single, bare]) => double ?? single ?? bare ?? []);
  return values.length === words.length && (list !== undefined || values.length === 1) ? values : undefined;
}
