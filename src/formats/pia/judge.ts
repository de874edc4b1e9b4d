import * as z from "zod";
import { AUTHORITIES, REVERSIBILITIES } from "../../gate/governance.ts";
import type { Risk } from "../../gate/types.ts";
import { LIMIT_NAMES, limitSchema } from "../../host/limits.ts";
import { DEFAULT_LIMITS, type Limits } from "../../protocol/limits.ts";
import type { Fact } from "../../util/facts.ts";
import { isRecord } from "../../util/values.ts";
import { readProseYaml } from "../prose-yaml.ts";
import { type Use, wordsOf } from "./clauses.ts";
import type { Declaration, Governance, Schedule } from "./declaration.ts";
import {
  type Heading,
  judgeModelSkills,
  judgeProposer,
  judgeSkills,
  PROPOSER_KEYS,
  SKILL_KEYS,
} from "./judge-skills.ts";
import {
  CODE_FENCES,
  finding,
  listOf,
  NOTE,
  oneOf,
  type PiaFinding,
  text,
  WORD,
  WORDS,
  whole,
  YamlNode,
} from "./validator.ts";

export interface Judgement {
  /** Undefined exactly when there are findings. */
  declaration: Declaration | undefined;
  findings: PiaFinding[];
  uses: Use[];
  /** These two as far as they could be read, because the functions are looked for even in a faulty file. */
  name: string;
  limits: Partial<Limits>;
}

const TOP_KEYS = "pia name kind coverage reversibility schedule memory governance skills proposes limits note".split(
  " ",
);
const SYNTAX = {
  rule: "pia-parse",
  prose: ["coverage", "note", "description", "prompt", "when", "does", "verify", "input", "memory[]", "must", "must[]"],
  keys: [...TOP_KEYS, ...SKILL_KEYS, ...PROPOSER_KEYS, "posture", "type", "required", "optional", "choices", "must"],
  lowerCaseKeys: true,
};

const NUMBER = WORD.transform(Number).pipe(z.number());
const VERSION = { schema: NUMBER.pipe(z.literal([1, 2])), wanted: "1 or 2" };
const NAME = { schema: WORD.pipe(z.string().max(200)), wanted: "a name for the agent, of at most 200 characters" };
const KIND = oneOf(["pi", "llm"]);
const COVERAGE = text("one sentence on what the agent watches and does");
const REVERSIBILITY = oneOf(REVERSIBILITIES);
const TIMER = whole(1, "milliseconds");
const CHANNEL = { schema: WORD, wanted: "the name of a channel" };
const FACT = {
  schema: WORD.transform(wordsOf).pipe(z.tuple([z.string(), z.string(), z.string()])),
  wanted: "three words, such as 'stock level low'",
};
const AUTHORITY = {
  schema: WORD.transform((word) => word.replace(/_?(?<!-)override/, "-override")).pipe(z.enum(AUTHORITIES)),
  wanted: listOf(AUTHORITIES),
};
const TIER = {
  schema: NUMBER.pipe(z.literal([1, 2, 3, 4])),
  wanted: "a tier from 1 (low) to 4 (critical)",
};
const GRANTS = { schema: WORDS, wanted: "an action, or a list of them" };
const LIMIT = { schema: NUMBER, wanted: "a number, with no unit" };

/** Every rule that the text alone can answer. Nothing is run. */
export function judge(source: string): Judgement {
  const { value, findings: syntax, lineOf } = readProseYaml(source.replace(CODE_FENCES, ""), SYNTAX);
  const findings = syntax.map(({ where, message, line = 1 }) => finding("pia-parse", where, message, line));
  const top = new YamlNode({ findings, lineOf }, value);
  if (!isRecord(value)) {
    if (value !== undefined) top.named("file").refuseAs("pia-parse", "keys and their values, starting with 'pia: 2'");
    return { declaration: undefined, findings, uses: [], name: "", limits: {} };
  }

  const version = top.at("pia").required("pia-version", VERSION);
  top.block("pia-parse", TOP_KEYS);
  const name = top.at("name").required("pia-name", NAME);
  const kind = top.at("kind").given ? top.at("kind").required("pia-kind", KIND) : "pi";
  const coverage = top.at("coverage").required("pia-coverage", COVERAGE);
  const reversibility = top.at("reversibility").required("pia-reversibility", REVERSIBILITY);
  top.at("note").optional("pia-parse", NOTE);
  const schedule = judgeSchedule(top.at("schedule"));
  const memory = judgeMemory(top.at("memory"));
  const governance = judgeGovernance(top.at("governance"));
  const limits = judgeLimits(top.at("limits"));
  const heading: Heading = { version, name, kind, reversibility, uses: [] };
  const skills = judgeSkills(top.at("skills"), heading);
  const proposes = judgeProposer(top.at("proposes"), heading);
  if (kind === "llm") judgeModelSkills(top.at("skills"));

  const declaration =
    findings.length === 0 && version && name && kind && coverage && reversibility && schedule
      ? { version, name, kind, coverage, reversibility, schedule, memory, governance, skills, proposes, limits }
      : undefined;
  return { declaration, findings, uses: heading.uses, name: name ?? "", limits };
}

function judgeSchedule(place: YamlNode): Schedule | undefined {
  if (!place.block("pia-schedule", ["timer", "event"])) return undefined;
  if (place.at("timer").given === place.at("event").given) {
    return place.refuse("pia-schedule", "must have exactly one of timer (in milliseconds) and event (a channel).");
  }
  const timer = place.at("timer").optional("pia-schedule", TIMER);
  const event = place.at("event").optional("pia-schedule", CHANNEL);
  if (timer !== undefined) return { timer };
  return event === undefined ? undefined : { event };
}

function isEmpty({ value = "" }: YamlNode): boolean {
  return Object.keys(value).length === 0;
}

function judgeMemory(place: YamlNode): Fact[] {
  if (isEmpty(place)) return [];
  const items = place.items("pia-memory", "a list of facts, each on a line of its own after '- '");
  return items.map((item) => item.required("pia-memory", FACT)).filter((fact) => fact !== undefined);
}

function judgeGovernance(place: YamlNode): Governance {
  const risks = new Map<string, Risk>();
  if (isEmpty(place) || !place.block("pia-governance", ["authority", "risks", "grants"])) return { risks, grants: [] };
  const authority = place.at("authority").optional("pia-governance", AUTHORITY);
  const tiers = place.at("risks");
  if (!isEmpty(tiers) && !isRecord(tiers.value))
    tiers.refuseAs("pia-governance", "an indented block of 'action: tier'");
  for (const action of tiers.keys) {
    const tier = tiers.at(action).required("pia-governance", TIER);
    if (tier) risks.set(action, tier);
  }
  const grants = isEmpty(place.at("grants")) ? [] : place.at("grants").required("pia-governance", GRANTS);
  return { authority, risks, grants: grants ?? [] };
}

function judgeLimits(place: YamlNode): Partial<Limits> {
  const limits: Partial<Limits> = {};
  if (isEmpty(place) || !place.block("pia-limits", LIMIT_NAMES)) return limits;
  for (const name of LIMIT_NAMES) {
    const key = place.at(name.toLowerCase());
    const limit = key.optional("pia-limits", LIMIT);
    if (limit === undefined) continue;
    // What lies above the host's own limit is ignored, so only the lower bound can be missed.
    const [issue] = limitSchema(name).safeParse(Math.min(limit, DEFAULT_LIMITS[name])).error?.issues ?? [];
    if (issue) key.refuse("pia-limits", `${issue.message}.`);
    else limits[name] = limit;
  }
  return limits;
}
