import type { SkillReply } from "../../protocol/skill-calls.ts";
import { FactSet } from "../../util/facts.ts";
import type { Clause, FunctionClause, Skill } from "./declaration.ts";
import { mayProceed } from "./governance.ts";
import { answer, overflow, refused, SkillFailure, spell, type Tick } from "./tick.ts";

/** Takes each skill through when, the gate, does and verify. A later one sees what the earlier ones did. */
export async function takeSkills(tick: Tick): Promise<void> {
  for (const skill of tick.agent.declaration.skills) {
    await tick.take(skill.name, async () => {
      if ((await tick.ask(skill.when)) === undefined)
        return { verified: false, why: `'${spell(skill.when)}' does not hold` };
      passGovernance(tick, skill);
      const { does, verify } = skill;
      tick.memory =
        does.verb === "function" ? await runFunction(tick, does, verify) : await applyVerb(tick, does, verify);
      return { verified: true, why: verify.verb === "always" ? `did '${spell(does)}'` : `'${spell(verify)}' holds` };
    });
  }
}

function passGovernance(tick: Tick, { name, effect }: Skill): void {
  if (effect === undefined) return;
  const { verdict, rule, reason } = mayProceed(tick.agent.declaration, effect);
  const decided = { rule, action: effect, resource: name, reason };
  if (verdict !== "allow") throw refused(tick.task.refuse(decided));
  tick.decisions.push({ ...decided, kind: "decision", actor: tick.agent.actor });
}

function unverified(verify: Clause): SkillFailure {
  const message = `'${spell(verify)}' does not hold, so nothing that the skill did was kept.`;
  return new SkillFailure("ran", { code: "GUEST_ERROR", message });
}

async function applyVerb(tick: Tick, does: Clause, verify: Clause): Promise<FactSet> {
  const draft = new FactSet(tick.memory.facts());
  if (does.verb === "learn" || does.verb === "forget") draft[does.verb](...does.terms);
  if ((await tick.ask(verify, draft)) === undefined) throw unverified(verify);
  return draft;
}

/** The verdict comes before the run's changes join the workbench, so files and facts are kept or dropped together. */
async function runFunction(tick: Tick, does: FunctionClause, verify: Clause): Promise<FactSet> {
  let draft = tick.memory;
  let failure: SkillFailure | undefined;
  const keep = ({ facts = [], answer: said }: SkillReply): boolean => {
    draft = new FactSet(facts);
    const holds = verify.verb === "function" ? Boolean(said) : answer(verify, draft) !== undefined;
    failure = holds ? overflow(facts) : unverified(verify);
    return !failure;
  };
  const asks = verify.verb === "function" ? verify.name : undefined;
  await tick.run({ job: { facts: tick.memory.facts(), does: does.name, asks }, keep });
  if (failure) throw failure;
  return draft;
}
