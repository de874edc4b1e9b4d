import * as z from "zod";
import { OPERATION_KINDS } from "../protocol/changes.ts";
import { AUTHORITIES, POSTURES, REVERSIBILITIES } from "./governance.ts";
import type { ActorProfile, Authority, NamedCommand, Posture, Reversibility, Risk, Scope, Verdict } from "./types.ts";

type Capability = "effectful" | "sensing" | "compute" | "inference";

export interface PolicyRule {
  /** Cited in decisions. By default it is made of the rule's other keys. */
  id?: string;
  /** A name or `namespace:*`. The default is any actor. */
  actor?: string;
  /** A name, `namespace.*` or `*`. */
  action: string;
  /** A path glob or a host. The default is any resource. */
  resource?: string;
  verdict: Verdict;
  /** Told to whoever is refused or asked. */
  reason?: string;
  /** Lifts the guards for all that `resource` covers, which must start with a named folder. */
  lift?: boolean;
}

export interface PolicyActor {
  kind?: ActorProfile["kind"];
  posture?: Posture;
  authority?: Authority;
  /** By default, those of its kind. */
  capabilities?: readonly Capability[];
}

export interface PolicyHost {
  /** The paths, or globs of them, where a POST only reads. */
  queries?: readonly string[];
  /** Added on the host. `${NAME}` is filled from its environment. */
  headers?: Record<string, string>;
}

export interface PolicyCommand extends Omit<NamedCommand, "command"> {
  /** A line for `sh`. */
  run: string;
}

export interface Policy {
  actions?: Record<string, { risk: Risk; reversibility?: Reversibility }>;
  actors?: Record<string, PolicyActor>;
  rules?: readonly PolicyRule[];
  /** By host, written as in a rule's resource. It grants nothing by itself. */
  http?: Record<string, PolicyHost>;
  /** What may be committed unattended. */
  commit?: Scope;
  /** Real programs that a model or a reviewer may try on a plan, by name. */
  commands?: Record<string, string | PolicyCommand>;
}

function expected(what: string): { error: (issue: { input?: unknown }) => string } {
  return {
    error: ({ input }) => {
      if (input === undefined) return `is missing. It must be ${what}.`;
      if (input === null) return `is empty. It must be ${what}.`;
      const shape = Array.isArray(input) ? "a list" : "a map";
      return `must be ${what}, not ${typeof input === "object" ? shape : `'${String(input).slice(0, 80)}'`}.`;
    },
  };
}

/** Case and the joints between words are free: `Emergency override` is `emergency-override`. */
function oneOf<const Word extends string>(words: readonly [Word, ...Word[]]): z.ZodType<Word> {
  const squash = (text: string): string => text.toLowerCase().replace(/[\s_-]/g, "");
  const bySquashed = new Map(words.map((word) => [squash(word), word]));
  return z.preprocess(
    (value) => (typeof value === "string" ? (bySquashed.get(squash(value)) ?? value) : value),
    z.enum(words, expected(`one of ${words.join(", ")}`)),
  );
}

function map<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const keys = Object.keys(shape).join(", ");
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? `is not a known key. The keys here are ${keys}.`
        : expected(`a map with the keys ${keys}`).error(issue),
  });
}

function list<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z.array(item, expected("a list"));
}

/** A section whose entries are all commented out is an empty one. */
function section<Value>(schema: z.ZodType<Value>): z.ZodType<Value | undefined> {
  return z.preprocess((value) => value ?? undefined, schema.optional()).optional();
}

let schema: z.ZodType<Policy> | undefined;

export function policySchema(): z.ZodType<Policy> {
  if (schema) return schema;
  const text = z.string(expected("text")).min(1, "is empty. Give it a value, or leave it out.");
  const count = expected("a whole number, 0 or more");
  const action = map({
    risk: z.literal([1, 2, 3, 4], expected("1, 2, 3 or 4")),
    reversibility: oneOf(REVERSIBILITIES).optional(),
  });
  const actor = map({
    kind: oneOf(["human", "pi", "guardian", "tool", "llm"]).optional(),
    posture: oneOf(POSTURES).optional(),
    authority: oneOf(AUTHORITIES).optional(),
    capabilities: list(oneOf(["effectful", "sensing", "compute", "inference"])).optional(),
  });
  const rule = map({
    id: text.optional(),
    actor: text.optional(),
    action: text,
    resource: text.max(1024, "is longer than 1024 characters.").optional(),
    verdict: oneOf(["allow", "deny", "prompt"]),
    reason: text.optional(),
    lift: z.boolean(expected("true or false")).optional(),
  });
  // What stands here may be a key, so no message quotes it.
  const headers = z.record(
    z.string(),
    z.string("must be text. Put it in quotes."),
    "must be a map of headers by name.",
  );
  const host = z.preprocess(
    (value) => (typeof value === "string" ? [] : value),
    map({ queries: section(list(text)), headers: section(headers) }),
  );
  const time = expected("a whole number from 1 to 86400000");
  const command = z.preprocess(
    (value) => (typeof value === "string" ? { run: value } : value),
    map({
      run: text,
      toolchains: list(text).optional(),
      timeoutMs: z.int(time).min(1, time).max(86_400_000, time).optional(),
    }),
  );
  schema = map({
    actions: section(z.record(z.string(), action, expected("a map of actions by name"))),
    actors: section(z.record(z.string(), actor, expected("a map of actors by name"))),
    rules: section(list(rule)),
    http: section(z.record(z.string(), host, expected("a map of hosts"))),
    commands: section(z.record(z.string(), command, expected("a map of commands by name"))),
    commit: map({
      under: list(text).optional(),
      kinds: list(oneOf(OPERATION_KINDS)).optional(),
      maxOperations: z.int(count).min(0, count).optional(),
    }).optional(),
  });
  return schema;
}
