import { POSTURES, postureRefusal } from "../../gate/governance.ts";
import type { Posture, Reversibility } from "../../gate/types.ts";
import { ALWAYS, judgeClause, type Slot, type Use } from "./clauses.ts";
import type { Clause, Proposer, Skill } from "./declaration.ts";
import { judgeStructure } from "./structure.ts";
import { oneOf, text, WORD, whole, type YamlNode } from "./validator.ts";

/** What the top of the file says, as far as it could be read. */
export interface Heading {
  version: 1 | 2 | undefined;
  name: string | undefined;
  kind: "pi" | "llm" | undefined;
  reversibility: Reversibility | undefined;
  uses: Use[];
}

export const SKILL_KEYS = ["name", "when", "does", "verify", "effect"];
export const PROPOSER_KEYS = ["prompt", "structure", "input", "into", "budget", "retries", "maxtokens"];

const POSTURE = oneOf(POSTURES.toReversed());
const SKILL_NAME = { schema: WORD, wanted: "a name for the skill" };
const EFFECT = { schema: WORD, wanted: "the action that governance is asked about, or leave the key out" };
const PROMPT = text("the question for the model, with {input} where the input goes");
const INTO = { schema: WORD, wanted: "the subject under which the answer is learned" };
const [BUDGET, RETRIES, TOKENS] = [whole(1, "calls"), whole(0, "calls"), whole(1, "tokens")];

export function judgeSkills(place: YamlNode, heading: Heading): Skill[] {
  if (!place.given && heading.kind !== "pi") return [];
  const items = place.items("pia-skills", "a list of skills, each with a name and what it does");
  return items.flatMap((item) => judgeSkill(item, heading) ?? []);
}

function judgeSkill(item: YamlNode, heading: Heading): Skill | undefined {
  if (!item.block("pia-skills", withPosture(SKILL_KEYS, heading))) return undefined;
  const name = item.at("name").required("pia-skill-name", SKILL_NAME);
  const skill = name === undefined ? item : item.named(`skills.${name}`);
  if (!skill.at("does").given) return skill.at("does").refuseAs("pia-skill-does", "learn, forget or js:Name");

  const clause = (slot: Slot): Clause | undefined =>
    skill.at(slot).given ? judgeClause(skill.at(slot), slot, heading.uses) : ALWAYS;
  const [when, does, verify] = [clause("when"), clause("does"), clause("verify")];
  const effect = skill.at("effect").optional("pia-skill-effect", EFFECT);
  const posture = judgePosture(skill, [does, when, verify], heading);

  if (posture && heading.reversibility && does?.verb === "function") {
    const refusal = postureRefusal(posture, heading.reversibility);
    if (refusal) skill.at("posture").refuse("pia-posture-reversibility", `runs '${does.name}'. ${refusal}`);
  }
  if (heading.kind === "pi" && does?.verb === "propose") {
    skill.at("does").refuse("pia-clause-slot", "'propose' does nothing in a pi agent. Use learn, forget or js:Name.");
  }
  return name && when && does && verify ? { name, when, does, verify, effect, posture } : undefined;
}

function withPosture(keys: string[], { version }: Heading): string[] {
  return version === 1 ? keys : [...keys, "posture"];
}

function judgePosture(owner: YamlNode, clauses: (Clause | undefined)[], { version }: Heading): Posture | undefined {
  if (version !== 2) return undefined;
  const place = owner.at("posture");
  const posture = place.optional("pia-posture", POSTURE);
  const runs = clauses.find((clause) => clause?.verb === "function");
  if (runs && !place.given) {
    owner.refuse(
      "pia-posture",
      `runs the function '${runs.name}' but states no posture. Add posture: ${POSTURE.wanted}.`,
    );
  }
  // A clause that could not be read may have been meant as a function.
  if (!runs && posture && !clauses.includes(undefined)) {
    place.refuse("pia-posture", `is '${posture}', but no function runs here. Remove it.`);
  }
  return posture;
}

export function judgeProposer(place: YamlNode, heading: Heading): Proposer | undefined {
  if (!place.given && heading.kind !== "llm") return undefined;
  if (heading.kind === "pi")
    return place.refuse("pia-proposes", "is not for a pi agent. Remove it, or write kind: llm.");
  if (!place.block("pia-proposes", withPosture(PROPOSER_KEYS, heading))) return undefined;

  const prompt = place.at("prompt").required("pia-proposes", PROMPT);
  const structure = judgeStructure(place.at("structure"));
  const input = place.at("input").given ? judgeClause(place.at("input"), "when", heading.uses) : ALWAYS;
  judgePosture(place, [input], heading);
  const into = place.at("into").optional("pia-proposes", INTO) ?? heading.name;
  const budget = place.at("budget").optional("pia-proposes", BUDGET) ?? 1;
  const retries = place.at("retries").optional("pia-proposes", RETRIES) ?? 0;
  const maxTokens = place.at("maxtokens").optional("pia-proposes", TOKENS) ?? 128;
  return prompt && input && into ? { prompt, structure, input, into, budget, retries, maxTokens } : undefined;
}

/** Reads the skills as written, so that one with other faults is refused for this too. */
export function judgeModelSkills(place: YamlNode): void {
  if (!Array.isArray(place.value) || place.value.length === 0) return;
  for (const item of place.items("pia-skills", "")) {
    const name = WORD.safeParse(item.at("name").value).data;
    const skill = name === undefined ? item : item.named(`skills.${name}`);
    const [effect, does] = [skill.at("effect"), skill.at("does")];
    if (effect.value) effect.refuse("no-llm-effectful", `gives an llm agent the effect '${effect.value}'. Remove it.`);
    if (does.value && !/^propose(\s|$)/i.test(String(does.value))) does.refuseAs("no-llm-effectful", "propose");
  }
}
