import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from "yaml";
import { messageOf } from "../protocol/errors.ts";
import type { Finding } from "../protocol/findings.ts";
import { MAX_YAML_BYTES } from "../protocol/limits.ts";
import { type Mistake, mistakesIn } from "./mistakes.ts";
import { type Policy, policySchema } from "./schema.ts";

export interface Reading {
  /** Absent if the shape is wrong. */
  policy?: Policy;
  findings: Finding[];
}

type Position = Pick<Finding, "line" | "column">;

export function readPolicyObject(untrusted: unknown, locate?: (path: Mistake["path"]) => Position): Reading {
  const parsed = policySchema().safeParse(untrusted);
  const mistakes = parsed.success
    ? Array.from(mistakesIn(parsed.data))
    : parsed.error.issues.flatMap(({ path, message, ...issue }): Mistake[] =>
        issue.code === "unrecognized_keys"
          ? issue.keys.map((key) => ({ rule: "policy-unknown-key", path: [...path, key], message }))
          : [{ rule: "policy-value", path, message }],
      );
  const findings = mistakes.map(({ path, ...rest }): Finding => ({ ...rest, where: spell(path), ...locate?.(path) }));
  return { policy: parsed.data, findings: findings.sort((a, b) => (a.line ?? 0) - (b.line ?? 0)) };
}

export function readPolicyText(saved: string): Reading {
  if (Buffer.byteLength(saved) > MAX_YAML_BYTES) {
    return unreadable("is larger than 64 KB. Use wildcards, or give the library a plain object, which has no limit.");
  }
  const text = saved.replace(/\r\n?/g, "\n");
  const lineCounter = new LineCounter();
  const position = (offset: number): Position => {
    const { line, col } = lineCounter.linePos(offset);
    return { line, column: col };
  };
  const notYaml = (cause: string, offset: number): Reading =>
    unreadable(`is not valid YAML: ${cause}.${hint(text, offset)}`, position(offset));

  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, logLevel: "error" });
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) {
    return notYaml(problem.code === "MULTIPLE_DOCS" ? "It must be one document" : problem.message, problem.pos[0]);
  }
  let untrusted: unknown;
  try {
    untrusted = document.toJS() ?? {};
  } catch (error) {
    // Aliases that multiply, or one that leads nowhere, which is how YAML reads a glob without quotes.
    return notYaml(messageOf(error), text.search(/ \*[*.]/) + 1);
  }
  return readPolicyObject(untrusted, (path) => position(offsetOf(document, path)));
}

function hint(text: string, offset: number): string {
  if (/^@DOC\b/m.test(text)) return " For a YON policy, pass it to createRuntime and use runtime.gate.";
  if (/^```/m.test(text)) return " Remove the Markdown fence around it.";
  if (text.startsWith("${", offset - 1)) return " Put a value that names a variable in quotes.";
  return text[offset] === "*" ? " Put a pattern that starts with * in quotes." : "";
}

function unreadable(message: string, position?: Position): Reading {
  return { findings: [{ rule: "policy-parse", where: "policy", message, ...position }] };
}

/** `rules[2].verdict`. Lists count from 1, as in agent files. */
function spell(path: Mistake["path"]): string {
  const steps = path.map((key) => (typeof key === "number" ? `[${key + 1}]` : `.${String(key)}`));
  return steps.join("").slice(1) || "policy";
}

/** Where the key at `path` is written or, if it is missing, what should hold it. */
function offsetOf(document: Document, path: Mistake["path"]): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const key of path) {
    const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && String(item.key.value) === key) : null;
    node = isSeq(node) ? node.items[Number(key)] : pair?.value;
    const written = pair?.key ?? node;
    if (isNode(written)) offset = written.range?.[0] ?? offset;
  }
  return offset;
}
