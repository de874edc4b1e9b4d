import { FactSet, type SkillReply } from "../../protocol/agent-memory.ts";
import type { Clause, FunctionClause, Skill } from "./declaration.ts";
import { mayProceed } from "./governance.ts";
import { answer, overflow, Setback, spell, type Turn } from "./turn.ts";

/** Takes each skill through when, the gate, does and verify. A later one sees what the earlier ones did. */
export async function takeSkills(turn: Turn): Promise<void> {
  for (const skill of turn.agent.declaration.skills) {
    await turn.take(skill.name, async () => {
      if ((await turn.ask(skill.when)) === undefined)
        return { verified: false, why: `'${spell(skill.when)}' does not hold` };
      passGovernance(turn, skill);
      const { does, verify } = skill;
      turn.memory =
        does.verb === "function" ? await runFunction(turn, does, verify) : await applyVerb(turn, does, verify);
      return { verified: true, why: verify.verb === "always" ? `did '${spell(does)}'` : `'${spell(verify)}' holds` };
    });
  }
}

function passGovernance(turn: Turn, { name, effect }: Skill): void {
  if (effect === undefined) return;
  const { verdict, rule, reason } = mayProceed(turn.agent.declaration, effect);
  const decided = { rule, action: effect, resource: name, reason };
  if (verdict !== "allow") turn.refuse(decided);
  turn.decisions.push({ ...decided, verdict });
}

function unverified(verify: Clause): Setback {
  const message = `'${spell(verify)}' does not hold, so nothing that the skill did was kept.`;
  return new Setback("ran", { code: "GUEST_ERROR", message });
}

async function applyVerb(turn: Turn, does: Clause, verify: Clause): Promise<FactSet> {
  const draft = new FactSet(turn.memory.facts());
  if (does.verb === "learn" || does.verb === "forget") draft[does.verb](...does.terms);
  if ((await turn.ask(verify, draft)) === undefined) throw unverified(verify);
  return draft;
}

/** The verdict comes before the run's changes join the workbench, so files and facts are kept or dropped together. */
async function runFunction(turn: Turn, does: FunctionClause, verify: Clause): Promise<FactSet> {
  let draft = turn.memory;
  let setback: Setback | undefined;
  const keep = ({ facts = [], answer: said }: SkillReply): boolean => {
    draft = new FactSet(facts);
    const holds = verify.verb === "function" ? Boolean(said) : answer(verify, draft) !== undefined;
    setback = holds ? overflow(facts) : unverified(verify);
    return !setback;
  };
  const asks = verify.verb === "function" ? verify.name : undefined;
  await turn.run({ job: { facts: turn.memory.facts(), does: does.name, asks }, keep });
  if (setback) throw setback;
  return draft;
}
