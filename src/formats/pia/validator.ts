import * as z from "zod";
import type { Finding } from "../../protocol/findings.ts";
import { isRecord } from "../../util/values.ts";
import { clipped } from "../../util/words.ts";
import type { YamlPath, YamlValue } from "../prose-yaml.ts";

/** Every rule, and why it exists. A finding ends with the reason. */
const RULES = {
  "pia-parse": "A file that is only half understood is not run.",
  "pia-version": "The version fixes what each key means.",
  "pia-unknown-key": "A misspelt key would otherwise be ignored without a word.",
  "pia-name": "Memory, plans and the audit trail are kept under the name.",
  "pia-kind": "The kind decides whether an agent may act, or only propose.",
  "pia-coverage": "Whoever reviews an agent's work must know what it answers for.",
  "pia-reversibility": "Whoever admits an agent must know whether its work can be taken back.",
  "pia-schedule": "The loop must know when to tick the agent.",
  "pia-memory": "A fact is a subject, a predicate and an object.",
  "pia-governance": "A skill's effect is decided by comparing its risk with the agent's authority.",
  "pia-limits": "Limits bound each run of the agent's functions.",
  "pia-skills": "A pi agent does nothing but its skills.",
  "pia-skill-name": "The trace reports each skill by its name.",
  "pia-skill-does": "A skill must say what it does.",
  "pia-skill-effect": "Governance can only decide on an action that has a name.",
  "pia-clause": "The vocabulary is closed, so that a file can be judged without being run.",
  "pia-clause-slot": "A question must change nothing, and an action must do something.",
  "pia-clause-arity": "A word too many or too few would make it another fact.",
  "pia-undeclared-closure": "A missing function should stop an agent at load, and not halfway through a tick.",
  "pia-posture": "A posture says how far a function's code is trusted.",
  "pia-posture-reversibility": "The less that code is trusted, the easier its work must be to take back.",
  "pia-proposes": "An llm agent, and no other, asks a model for an answer of a declared shape.",
  "no-llm-effectful": "A model may propose, and never act.",
  "pia-duplicate-name": "Two agents of one name would share one memory.",
} as const;

export type Rule = keyof typeof RULES;

export interface PiaFinding extends Finding {
  subject: "pi-agent-declaration";
}

export function finding(rule: Rule, where: string, problem: string, line?: number): PiaFinding {
  const message = `${problem} ${RULES[rule]}`;
  return { rule, subject: "pi-agent-declaration", where, severity: "error", message, line };
}

/** What a value must be: as a schema, and in the words of a finding. */
export interface Shape<T> {
  schema: z.ZodType<T>;
  wanted: string;
}

export function text(wanted: string): Shape<string> {
  return { schema: z.string().trim().min(1), wanted };
}

/** A model that writes a file, or an answer, often leaves these around it. */
export const CODE_FENCES = /^\uFEFF?```.*/gm;

export const WORD = z.string().trim().toLowerCase().min(1);

export const NOTE = { schema: z.string(), wanted: "text" };

export function oneOf<const T extends string>(choices: readonly T[]): Shape<T> {
  return { schema: WORD.pipe(z.enum(choices)), wanted: listOf(choices) };
}

export function whole(least: number, what: string): Shape<number> {
  const schema = z.string().regex(/^\d+$/).transform(Number).pipe(z.int().min(least));
  return { schema, wanted: `a whole number of ${what}, ${least} or more` };
}

/** A list, or one line with commas. */
export const WORDS = z.preprocess((value) => (typeof value === "string" ? value.split(",") : value), z.array(WORD));

export function listOf(choices: readonly string[]): string {
  return choices.length < 2 ? choices.join("") : `${choices.slice(0, -1).join(", ")} or ${choices.at(-1)}`;
}

/** The findings on one file. */
export interface Validator {
  readonly findings: PiaFinding[];
  lineOf(path: YamlPath): number;
}

/** A value in the file, or the place where one is missing. Reading it wrongly shaped files a finding, and goes on. */
export class YamlNode {
  readonly validator: Validator;
  readonly value: YamlValue | undefined;
  readonly #path: YamlPath;
  readonly where: string;

  constructor(validator: Validator, value: YamlValue | undefined, path: YamlPath = [], where = "") {
    this.validator = validator;
    this.value = value;
    this.#path = path;
    this.where = where;
  }

  get given(): boolean {
    return this.value !== undefined;
  }

  get keys(): string[] {
    return isRecord(this.value) ? Object.keys(this.value) : [];
  }

  get line(): number {
    return this.validator.lineOf(this.#path);
  }

  /** The first of `keys`, which are synonyms, that is given. */
  at(...keys: [string, ...string[]]): YamlNode {
    const map = isRecord(this.value) ? this.value : {};
    const key = keys.find((each) => Object.hasOwn(map, each));
    const name = key ?? keys[0];
    const value = key === undefined ? undefined : map[key];
    return new YamlNode(this.validator, value, [...this.#path, name], this.where ? `${this.where}.${name}` : name);
  }

  /** The same place under another name, as a skill is once its own is known. */
  named(where: string): YamlNode {
    return new YamlNode(this.validator, this.value, this.#path, where);
  }

  refuse(rule: Rule, problem: string): undefined {
    this.validator.findings.push(finding(rule, this.where, problem, this.line));
  }

  refuseAs(rule: Rule, wanted: string): undefined {
    this.refuse(rule, `${describe(this.value)}. Write ${wanted}.`);
  }

  required<T>(rule: Rule, { schema, wanted }: Shape<T>): T | undefined {
    const parsed = schema.safeParse(this.value);
    return parsed.success ? parsed.data : this.refuseAs(rule, wanted);
  }

  optional<T>(rule: Rule, shape: Shape<T>): T | undefined {
    return this.given ? this.required(rule, shape) : undefined;
  }

  /** Is this a block of keys? Any beyond `known` are refused. */
  block(rule: Rule, known: readonly string[], unknownRule: Rule = "pia-unknown-key"): boolean {
    if (!isRecord(this.value)) return this.refuseAs(rule, `an indented block with ${listOf(known)}`) ?? false;
    const allowed = new Set(known.map((key) => key.toLowerCase()));
    for (const key of this.keys.filter((each) => !allowed.has(each))) {
      this.at(key).refuse(unknownRule, `'${key}' is not a key here. Use ${listOf(known)}.`);
    }
    return true;
  }

  /** The items of a list that must have some. */
  items(rule: Rule, wanted: string): YamlNode[] {
    if (!Array.isArray(this.value) || this.value.length === 0) return this.refuseAs(rule, wanted) ?? [];
    return this.value.map(
      (item, at) => new YamlNode(this.validator, item, [...this.#path, at], `${this.where}[${at + 1}]`),
    );
  }
}

function describe(value: YamlValue | undefined): string {
  if (value === undefined) return "is missing";
  if (typeof value === "string") return value.trim() === "" ? "is blank" : `is '${clipped(value, 80)}'`;
  if (Array.isArray(value)) return value.length === 0 ? "is an empty list" : "is a list";
  return "is a block of keys";
}
