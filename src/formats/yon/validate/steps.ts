import { parseAssertion } from "../assertion.ts";
import { WORKFLOW_LIMITS } from "../limits.ts";
import { quote, type Report } from "../report.ts";
import { findTarget, nameOf, type RecordReader } from "./reader.ts";
import type { Check, Step, Workflow } from "./types.ts";

export const STEP_FIELDS = ["n", "op", "in", "out", "args", "rules", "use", "timeout_ms", "note"];
const CAUSES = new Map(Object.entries({ error: "error", timeout: "E002", permission: "E003" }));

/** Reads the steps, and then attaches to each the records that target it. */
export function readSteps(readers: RecordReader[], report: Report): Pick<Workflow, "steps" | "checks" | "findStep"> {
  const tagged = (tag: string): RecordReader[] => readers.filter(({ record }) => record.tag === tag);
  const rules = new Map(tagged("RULE").map((rule) => [rule.text("rid") ?? "", proseOf(rule)]));
  const named = new Map<string, Step>();
  const numbered = new Set<number>();
  const stepBefore = new Map<RecordReader, Step | undefined>();
  let previous: Step | undefined;
  for (const reader of readers) {
    if (reader.record.tag === "CHECK") stepBefore.set(reader, previous);
    if (reader.record.tag !== "STEP") continue;
    previous = readStep(reader, previous?.n ?? 0, rules, report);
    if (reader.has("n") && numbered.has(previous.n)) reader.error("n", `Duplicate step number n=${previous.n}.`);
    if (reader.has("n")) numbered.add(previous.n);
    named.set(previous.rid, previous);
    if (named.size > WORKFLOW_LIMITS.steps) {
      reader.error(undefined, `A workflow has at most ${WORKFLOW_LIMITS.steps} steps. Use a loop, or split it.`);
      break;
    }
  }

  const findStep = (name: string): Step | undefined => findTarget(named, name);
  const cited = (reader: RecordReader, key: string): Step | undefined => {
    const name = reader.required(key);
    const step = findStep(name);
    if (name && !step) report.error("E004", reader.place(key), `'${key}' names ${quote(name)}, which is no step.`);
    return step;
  };
  for (const reader of tagged("RETRY")) addRetry(reader, cited(reader, "target"));
  for (const reader of tagged("CATCH")) addCatch(reader, cited(reader, "target"), cited(reader, "do"));
  for (const reader of tagged("YIELD")) addYield(reader, reader.has("step") ? cited(reader, "step") : previous);
  const checks = tagged("CHECK").flatMap((reader) => {
    const target = reader.has("target") ? cited(reader, "target") : undefined;
    return readCheck(reader, target, stepBefore.get(reader)) ?? [];
  });
  return { steps: [...named.values()].sort((a, b) => a.n - b.n), checks, findStep };
}

function proseOf(rule: RecordReader): string {
  return `${rule.text("lvl") ?? "MUST"}, when ${rule.text("when") ?? "working"}: ${rule.text("then") ?? ""}`;
}

function readStep(reader: RecordReader, previousN: number, rules: Map<string, string>, report: Report): Step {
  reader.allowOnly(STEP_FIELDS);
  if (!reader.has("n")) report.warn(reader.place(), "This step has no number 'n', so it follows the one above it.");
  const guidance = reader.words("rules").flatMap((name) => {
    const prose = findTarget(rules, name);
    if (!prose) report.error("E004", reader.place("rules"), `The rule ${quote(name)} is not defined by any @RULE.`);
    return prose ?? [];
  });
  return {
    rid: reader.required("rid"),
    n: reader.whole("n") ?? previousN,
    op: reader.required("op"),
    inputs: reader.operands("in"),
    outputs: reader.words("out").map(nameOf),
    args: reader.entries("args"),
    uses: reader.operands("use"),
    guidance,
    // A document cannot switch its own timeout off: 0 is the default.
    timeoutMs: reader.whole("timeout_ms", 2 ** 31 - 1) || undefined,
    catches: [],
    yields: [],
    place: reader.place(),
  };
}

function addRetry(reader: RecordReader, target: Step | undefined): void {
  reader.allowOnly(["target", "max", "delay_ms", "backoff"]);
  reader.required("max");
  const max = reader.whole("max", WORKFLOW_LIMITS.retries) ?? 0;
  const backoff = reader.choice("backoff", ["none", "linear", "exponential"]);
  if (target?.retry) reader.error("target", `${quote(target.rid)} has a @RETRY already.`);
  if (target) target.retry = { max, delayMs: reader.whole("delay_ms") ?? 0, backoff };
}

function addCatch(reader: RecordReader, target: Step | undefined, fallback: Step | undefined): void {
  reader.allowOnly(["target", "on", "do"]);
  const causes = reader.has("on") ? reader.words("on").flatMap((word) => word.split(/[|,]/)) : ["error"];
  const on = causes.map((written) => {
    const cause = written.trim();
    const code = CAUSES.get(cause.toLowerCase()) ?? (/^E\d{3}$/i.test(cause) ? cause.toUpperCase() : "");
    if (!code)
      reader.unsupported("on", `No step fails with ${quote(cause)}. Use error, timeout, permission or a code.`);
    return code;
  });
  if (fallback) target?.catches.push({ on, fallback });
}

function addYield(reader: RecordReader, step: Step | undefined): void {
  reader.allowOnly(["value", "step", "progress"]);
  const value = reader.operand("value");
  const progress = reader.has("progress") ? Number(reader.text("progress")) : undefined;
  if (progress !== undefined && !(progress >= 0 && progress <= 1)) reader.error("progress", "'progress' is 0 to 1.");
  if (value) step?.yields.push({ value, progress });
  else reader.required("value");
}

function readCheck(reader: RecordReader, target: Step | undefined, follows: Step | undefined): Check | undefined {
  reader.allowOnly(["assert", "fail", "msg", "target"]);
  const text = reader.required("assert");
  const fail = reader.choice("fail", ["ABORT", "SKIP", "WARN"]);
  const assertion = parseAssertion(text);
  if (typeof assertion === "string") {
    reader.unsupported("assert", assertion);
    return undefined;
  }
  const message = reader.text("msg") ?? `${text} does not hold`;
  const rid = reader.text("rid") ?? `line ${reader.record.line}`;
  return { rid, assertion, fail, message, target, follows, place: reader.place() };
}
