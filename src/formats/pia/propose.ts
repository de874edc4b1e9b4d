import { setTimeout as sleep } from "node:timers/promises";
import { fillIn, grantModel, type Model, prompt } from "../../model/index.ts";
import { digestOf } from "../../util/digest.ts";
import { type Fact, FactSet } from "../../util/facts.ts";
import { instructionsFor, readAnswer } from "./answer.ts";
import type { Proposer } from "./declaration.ts";
import type { AgentStore } from "./store.ts";
import { overflow, refused, SkillFailure, spell, type Tick } from "./tick.ts";

const PLACEHOLDER = "{input}";

/** An llm agent's tick: one question, whose answer reaches the agent's own memory and nothing else. */
export function propose(tick: Tick, store: AgentStore, proposer: Proposer): Promise<void> {
  return tick.take("proposes", async () => {
    const input = await tick.ask(proposer.input);
    if (input === undefined || (input === "" && proposer.prompt.includes(PLACEHOLDER))) {
      return { verified: false, why: `there is no input: '${spell(proposer.input)}' gives none` };
    }
    const question = fillIn(proposer.prompt, PLACEHOLDER, input);
    if (typeof question !== "string") throw new SkillFailure("failed", question);
    const key = `answer/${digestOf(JSON.stringify([question, proposer.structure, proposer.into]))}` as const;
    const cached = store.get(key);
    const answer = cached ?? (await consult(tick, store, proposer, question));
    if (!cached) store.put(key, answer);

    const facts = [...tick.memory.facts(), ...answer];
    const failure = overflow(facts);
    if (failure) throw failure;
    tick.memory = new FactSet(facts);
    const source = cached ? "the cache" : "the model";
    return { verified: true, why: `a proposal only, from ${source}: it is in memory under '${proposer.into}'` };
  });
}

async function consult(tick: Tick, store: AgentStore, proposer: Proposer, question: string): Promise<Fact[]> {
  const { structure, into, budget, retries, maxTokens } = proposer;
  const { waitMs: deadlineMs } = tick.agent.limits;
  const usedUp = `The budget of ${budget} model calls is spent. Raise proposes.budget to allow more.`;
  const overBudget = (): SkillFailure => new SkillFailure("refused", { code: "QUOTA_EXCEEDED", message: usedUp });
  // Nobody should be asked to approve a call that cannot be made.
  if ((store.get("spent") ?? 0) >= budget) throw overBudget();
  const model = await modelFor(tick, question);
  // The client's own retries would be calls that the budget does not see.
  const settings = { system: instructionsFor(structure), maxOutputTokens: maxTokens, retries: 0, deadlineMs };

  let failure: SkillFailure | undefined;
  let correction = "";
  for (let attempt = 0; attempt <= retries && !tick.options.signal?.aborted && spend(store, budget); attempt++) {
    const reply = await prompt(model, question + correction, { ...settings, signal: tick.options.signal });
    if (!reply.ok) {
      failure = new SkillFailure("failed", reply.error);
      if (reply.kind === "permanent" || attempt === retries) break;
      // An abort only ends the wait: the `for` condition then sees it.
      await sleep(reply.retryAfterMs ?? 0, undefined, { signal: tick.options.signal }).catch(() => {});
      continue;
    }
    const answer = reply.truncated
      ? `it was cut off at maxtokens, ${maxTokens}`
      : readAnswer(reply.text, structure, into);
    if (typeof answer !== "string") return answer;
    failure = new SkillFailure("failed", { code: "MODEL_ERROR", message: `The answer was refused (${answer}).` });
    correction = `\n\nYour last answer was refused (${answer}). Answer again.`;
  }
  throw failure ?? overBudget();
}

async function modelFor(tick: Tick, detail: string): Promise<Model> {
  const { model: named } = tick.options;
  if (named === undefined) {
    throw new SkillFailure("failed", {
      code: "MODEL_ERROR",
      message: "There is no model. Name one with --model PROVIDER/ID.",
    });
  }
  const granted = await grantModel(tick.core.gate, tick.task, { named, detail });
  if ("rule" in granted) throw refused(granted);
  return granted;
}

/** Before the call, so that neither a kill nor a second process can overdraw the budget. */
function spend(store: AgentStore, budget: number): boolean {
  return store.ledger.transaction(() => {
    const spent = store.get("spent") ?? 0;
    if (spent < budget) store.put("spent", spent + 1);
    return spent < budget;
  });
}
