import { setTimeout as sleep } from "node:timers/promises";
import { fillIn, grantModel, type Model, prompt } from "../../model/index.ts";
import { type Fact, FactSet } from "../../protocol/agent-memory.ts";
import { digestOf } from "../../protocol/digest.ts";
import { instructionsFor, readAnswer } from "./answer.ts";
import type { Proposer } from "./declaration.ts";
import type { Dossier } from "./dossier.ts";
import { overflow, Setback, spell, type Turn } from "./turn.ts";

const PLACEHOLDER = "{input}";

/** An llm agent's tick: one question, whose answer reaches the agent's own memory and nothing else. */
export function propose(turn: Turn, dossier: Dossier, proposer: Proposer): Promise<void> {
  return turn.take("proposes", async () => {
    const input = await turn.ask(proposer.input);
    if (input === undefined || (input === "" && proposer.prompt.includes(PLACEHOLDER))) {
      return { verified: false, why: `there is no input: '${spell(proposer.input)}' gives none` };
    }
    const question = fillIn(proposer.prompt, PLACEHOLDER, input);
    if (typeof question !== "string") throw new Setback("failed", question);
    const page = `answer/${digestOf(JSON.stringify([question, proposer.structure, proposer.into]))}` as const;
    const cached = dossier.get(page);
    const answer = cached ?? (await consult(turn, dossier, proposer, question));
    if (!cached) dossier.put(page, answer);

    const facts = [...turn.memory.facts(), ...answer];
    const setback = overflow(facts);
    if (setback) throw setback;
    turn.memory = new FactSet(facts);
    const source = cached ? "the cache" : "the model";
    return { verified: true, why: `a proposal only, from ${source}: it is in memory under '${proposer.into}'` };
  });
}

async function consult(turn: Turn, dossier: Dossier, proposer: Proposer, question: string): Promise<Fact[]> {
  const { structure, into, budget, retries, maxTokens } = proposer;
  const { waitMs: deadlineMs } = turn.agent.limits;
  const usedUp = `The budget of ${budget} model calls is spent. Raise proposes.budget to allow more.`;
  const overBudget = (): Setback => new Setback("refused", { code: "QUOTA_EXCEEDED", message: usedUp });
  // Nobody should be asked to approve a call that cannot be made.
  if ((dossier.get("spent") ?? 0) >= budget) throw overBudget();
  const model = await modelFor(turn, question);
  // The client's own retries would be calls that the budget does not see.
  const settings = { system: instructionsFor(structure), maxOutputTokens: maxTokens, retries: 0, deadlineMs };

  let setback: Setback | undefined;
  let correction = "";
  for (let attempt = 0; attempt <= retries && !turn.options.signal?.aborted && spend(dossier, budget); attempt++) {
    const reply = await prompt(model, question + correction, { ...settings, signal: turn.options.signal });
    if (!reply.ok) {
      setback = new Setback("failed", reply.error);
      if (reply.kind === "permanent" || attempt === retries) break;
      // A tick that is cancelled meanwhile ends at the loop's own test.
      await sleep(reply.retryAfterMs ?? 0, undefined, { signal: turn.options.signal }).catch(() => {});
      continue;
    }
    const answer = reply.truncated
      ? `it was cut off at maxtokens, ${maxTokens}`
      : readAnswer(reply.text, structure, into);
    if (typeof answer !== "string") return answer;
    setback = new Setback("failed", { code: "MODEL_ERROR", message: `The answer was refused (${answer}).` });
    correction = `\n\nYour last answer was refused (${answer}). Answer again.`;
  }
  throw setback ?? overBudget();
}

async function modelFor(turn: Turn, detail: string): Promise<Model> {
  const { actor } = turn.agent;
  const { model: named, signal } = turn.options;
  if (named === undefined) {
    throw new Setback("failed", {
      code: "MODEL_ERROR",
      message: "There is no model. Name one with --model PROVIDER/ID.",
    });
  }
  const grant = await grantModel(turn.core, { actor, named, detail, signal });
  return grant.ok ? grant.model : turn.refuse(grant.refusal);
}

/** Before the call, so that neither a kill nor a second process can overdraw the budget. */
function spend(dossier: Dossier, budget: number): boolean {
  return dossier.ledger.transaction(() => {
    const spent = dossier.get("spent") ?? 0;
    if (spent < budget) dossier.put("spent", spent + 1);
    return spent < budget;
  });
}
