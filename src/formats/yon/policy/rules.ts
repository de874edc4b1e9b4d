import type { Verdict } from "../../../gate/types.ts";
import { splitName } from "../operations/index.ts";
import { type Location, quote, type Report } from "../report.ts";
import type { RecordReader } from "../validate/reader.ts";
import { type Condition, parseCondition, SUBJECTS } from "./conditions.ts";

export interface OperationRule {
  /** `*`, `ns:*`, `ns:group.*` or a whole name, with no version. */
  pattern: string;
  verdict: Verdict;
  condition?: Condition;
  reason?: string;
  /** How decisions cite it. */
  id: string;
  place: Location;
}

const PATTERN = /^(?:\*|[\w.-]+:(?:\*|[\w.:-]+(?:\.\*)?))$/;
const FIELDS = ["op", "action", "condition", ...SUBJECTS.keys()];

export function covers({ pattern }: OperationRule, op: string): boolean {
  return pattern.endsWith("*") ? op.startsWith(pattern.slice(0, -1)) : op === pattern;
}

/** Undefined for any other record, and for a `@RULE` in prose, which grants nothing. */
export function readRule(reader: RecordReader, report: Report): OperationRule | undefined {
  if (reader.record.tag !== "RULE" || !(reader.has("op") || reader.has("action"))) return undefined;
  reader.allowOnly(FIELDS);
  const op = reader.required("op");
  const { namespace, name } = splitName(op);
  const pattern = name === "*" && !op.includes(":") ? "*" : `${namespace}:${name}`;
  if (!PATTERN.test(pattern)) reader.error("op", `${quote(op)} must be an operation, ns:group.*, ns:* or *.`);

  const action = reader.text("action")?.trim().toLowerCase() ?? "";
  const verdict = action === "allow" || action === "prompt" ? action : "deny";
  if (action !== verdict) report.warn(reader.place("action"), "The action is not ALLOW, PROMPT or DENY, so it denies.");
  const id = reader.text("rid") ?? `${verdict.toUpperCase()} ${pattern}`;
  const reason = reader.text("reason") || undefined;
  return { pattern, verdict, condition: readCondition(reader), reason, id, place: reader.place() };
}

/** `domain=[a,b]` and `path="out/**"` are short for the conditions with `matches`. */
function readCondition(reader: RecordReader): Condition | undefined {
  const [key, second] = FIELDS.slice(2).filter((field) => reader.has(field));
  if (key === undefined) return undefined;
  if (second) reader.error(second, `A rule has one condition, but this has '${key}' and '${second}'. Write two rules.`);
  const kind = SUBJECTS.get(key);
  const condition = kind ? { kind, patterns: reader.words(key) } : parseCondition(reader.required(key));
  if (typeof condition !== "string") return condition;
  reader.error(key, condition);
  return undefined;
}
