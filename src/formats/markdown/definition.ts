import path from "node:path";
import type { Source } from "../../host/source.ts";
import { type Finding, isError } from "../../protocol/findings.ts";
import { printableLine } from "../../util/printable.ts";
import { type Field, itemsOf, readFrontMatter, switchOf, textOf } from "./front-matter.ts";
import { warnOfIgnoredKeys } from "./ignored-keys.ts";
import { readToolset, type Toolset, type Warn } from "./toolset.ts";

const LIFETIMES = ["task", "workflow", "session"] as const;
const MAX_NAME_LENGTH = 128;
export const EMPTY_PROMPT = "md-empty-prompt";

/** What an agent's file says, in either dialect. */
export interface Definition {
  name: string;
  description: string;
  prompt: string;
  toolset: Toolset;
  skills: string[];
  model: string | undefined;
  /** How long it remembers, as a subagent. */
  lifetime: (typeof LIFETIMES)[number];
  /** How many of its subagents work at once. */
  concurrency: number;
  maxSteps: number | undefined;
  warnings: Finding[];
}

export interface Judged {
  /** Undefined if any finding is an error. */
  definition: Definition | undefined;
  /** Known even for some files that cannot load. */
  name: string | undefined;
  findings: Finding[];
}

function countOf(field: Field | undefined, warn: Warn): number | undefined {
  if (!field || field.value === "") return undefined;
  const count = Number(textOf(field));
  if (Number.isSafeInteger(count) && count > 0) return count;
  warn(field, "md-value", "is ignored: it must be a whole number above 0.");
  return undefined;
}

function lifetimeOf(field: Field | undefined, warn: Warn): Definition["lifetime"] {
  const lifetime = LIFETIMES.find((one) => one === textOf(field)?.toLowerCase());
  if (field && !lifetime) warn(field, "md-value", `is ignored: it must be one of ${LIFETIMES.join(", ")}.`);
  return lifetime ?? "task";
}

function skillsOf(field: Field | undefined, warn: Warn): string[] {
  if (!field) return [];
  const all = switchOf(field.value) ?? (field.value === "*" || undefined);
  if (all) warn(field, "md-value", "is ignored: an agent gets only the skills that it names.");
  return all === undefined ? [...new Set(itemsOf(field.value))] : [];
}

/** Reports all that is wrong at once. Never throws. */
export function judgeAgent({ path: file, text }: Source): Judged {
  const { fields, body, findings } = readFrontMatter(text);
  if (findings.length > 0) return { definition: undefined, name: undefined, findings };
  const warn: Warn = ({ key, line }, rule, message) => {
    findings.push({ rule, where: key, message, line, severity: "warning" });
  };
  const fault = (key: string, message: string): string => {
    findings.push({ rule: `md-${key}`, where: fields.get(key)?.key ?? key, message, line: fields.get(key)?.line ?? 1 });
    return "";
  };
  const required = (key: string, what: string): string =>
    textOf(fields.get(key)) ?? fault(key, `is missing or is not text. Add a line '${key}: ...' with ${what}.`);

  const named = fields.get("name")?.value;
  const name = named ? required("name", "the name that the agent is run by") : path.parse(file).name;
  if (name.length > MAX_NAME_LENGTH || printableLine(name) !== name) {
    fault("name", `must be one line of at most ${MAX_NAME_LENGTH} visible characters.`);
  }
  const definition: Definition = {
    name,
    description: required("description", "what the agent is for"),
    prompt: body,
    toolset: readToolset(fields, warn),
    skills: skillsOf(fields.get("skills"), warn),
    model: textOf(fields.get("model")),
    lifetime: lifetimeOf(fields.get("lifetime"), warn),
    concurrency: countOf(fields.get("concurrency"), warn) ?? 4,
    maxSteps: countOf(fields.get("maxturns"), warn),
    warnings: findings,
  };
  if (definition.skills.length > 0 && !definition.toolset.names.includes("read")) {
    fault("skills", "cannot be opened without the tool read. Add read to tools.");
  }
  for (const key of ["tools", "disallowedtools"]) {
    const open = itemsOf(fields.get(key)?.value ?? "").find(
      (item) => item.split("(").length !== item.split(")").length,
    );
    if (open) fault(key, `lists '${open}', whose brackets do not pair up, so it is not clear where it ends.`);
  }
  warnOfIgnoredKeys(fields, warn);
  if (body === "") {
    const message = "is empty, so the model gets no instructions. Write them below the second line of ---.";
    findings.push({ rule: EMPTY_PROMPT, where: "prompt", message, severity: "warning" });
  }
  return { definition: findings.some(isError) ? undefined : definition, name: name || undefined, findings };
}
