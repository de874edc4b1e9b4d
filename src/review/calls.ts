import { stripVTControlCharacters } from "node:util";
import * as z from "zod";
import type { Approve, Runtime } from "../index.ts";
import { mark } from "../protocol/data.ts";
import { asBuffer } from "../util/bytes.ts";
import type { Questions } from "./questions.ts";

/** All that the page can ask of the runtime. Whoever holds the token is a person. */

const SHOWN = { decided: 3, decisions: 3, plans: 30, records: 100 };
const PERSON = { actor: "person" };
/** The page polls, which must not widen what `--accept-changed-inputs` accepts in a terminal. */
const QUIET = { quiet: true };

const Plan = z.object({ id: z.string().min(1) });
const Step = Plan.extend({ n: z.int().min(1) });
const Choices = Plan.extend({ choices: z.array(z.string()) });
const Page = z.object({ offset: z.int().min(0) });
const Prompt = z.object({ actor: z.string(), action: z.string(), resource: z.string() });

export interface Context {
  runtime: Runtime;
  questions: Questions;
  /** Aborted when the page stops waiting for the answer. */
  signal: AbortSignal;
}

export interface Call<Input = unknown, Output = unknown> {
  input: z.ZodType<Input>;
  answer(context: Context, input: Input): Promise<Output>;
}

function call<Input, Output>(input: z.ZodType<Input>, answer: Call<Input, Output>["answer"]): Call<Input, Output> {
  return { input, answer };
}

/** Changes whenever something happens to a plan, so that the page need not fetch a large one again to find out. */
async function stampOf(runtime: Runtime, id: string): Promise<string> {
  const isWaiting = (await runtime.plans()).some((plan) => plan.id.startsWith(id));
  const [last] = await runtime.log({ plan: id, limit: 1 });
  return `${isWaiting} ${last?.kind} ${last?.at}`;
}

/** Each approval answers one prompt: a later step that the page never showed may turn out to have the same resource. */
function approverOf(approved: z.output<typeof Prompt>[], questions: Questions): Approve {
  const keyOf = ({ actor, action, resource }: z.output<typeof Prompt>): string =>
    JSON.stringify([actor, action, resource]);
  const unused = Map.groupBy(approved, keyOf);
  return (asked) => unused.get(keyOf(asked))?.pop() !== undefined || questions.ask(asked);
}

export const CALLS = {
  plans: call(z.object({}), async ({ runtime, questions }) => {
    const waiting = await runtime.plans();
    const all = await runtime.plans({ all: true, limit: waiting.length + SHOWN.decided });
    const decided = all.filter(({ status }) => status !== "pending");
    return { root: runtime.root, waiting, decided, question: questions.first };
  }),
  stale: call(z.object({}), async ({ runtime }) => {
    const stale: string[] = [];
    for (const { id } of await runtime.plans()) {
      // A workbench may have gone on meanwhile, and forgotten this plan.
      const validity = await runtime.revalidate(id, QUIET).catch(() => undefined);
      if (validity?.changedTargets.length) stale.push(id);
    }
    return stale;
  }),
  history: call(Page, async ({ runtime }, { offset }) => {
    const plans = await runtime.plans({ all: true, replaced: true, limit: SHOWN.plans, offset });
    const withDecisions = plans.map(async (plan) => {
      const records = await runtime.log({ plan: plan.id, limit: SHOWN.decisions + 1 });
      const decisions = records.slice(-SHOWN.decisions).flatMap(({ at, text }) => (text ? { at, text } : []));
      return { ...plan, decisions, hasMore: records.length > SHOWN.decisions };
    });
    return Promise.all(withDecisions);
  }),
  log: call(
    Page.extend({
      until: z.string().optional(),
      filter: z.partialRecord(z.enum(["actor", "action", "plan"]), z.string()),
    }),
    async ({ runtime }, { offset, until, filter }) =>
      (await runtime.log({ ...filter, until, limit: offset + SHOWN.records })).reverse().slice(offset),
  ),

  show: call(Plan, async ({ runtime }, { id }) => {
    const stamp = await stampOf(runtime, id);
    const plan = await runtime.show(id);
    for (const step of plan.operations) step.result &&= mark(step.result).data;
    const records = await runtime.log({ plan: plan.id, limit: SHOWN.records });
    const checks = (runtime.gate.spec.commands ?? []).map(([name, { command }]) => ({ name, command }));
    return { stamp, plan, records, checks };
  }),
  follow: call(Plan, async ({ runtime }, { id }) => ({
    validity: await runtime.revalidate(id, QUIET),
    stamp: await stampOf(runtime, id),
  })),
  diff: call(Step.extend({ text: z.boolean() }), ({ runtime }, { id, n, text }) =>
    runtime.diffs(id, { from: n, to: n, text }),
  ),
  versions: call(Step, async ({ runtime }, { id, n }) => {
    const { before, after } = await runtime.versions(id, n);
    return [before, after].map((bytes) => bytes && asBuffer(bytes).toString("base64"));
  }),
  check: call(Plan.extend({ name: z.string() }), async ({ runtime, signal }, { id, name }) => {
    const { error, stdout, stderr } = await runtime.try(id, { name, signal, ...PERSON });
    return { error, output: stripVTControlCharacters([stdout, stderr].filter(Boolean).join("\n")) };
  }),

  dependents: call(Choices, async ({ runtime }, { id, choices }) => {
    const { dependents } = await runtime.reject(id, choices, { dryRun: true });
    return dependents.map(({ text, safeguard = false }) => ({ text, safeguard }));
  }),
  reject: call(
    Choices.extend({ because: z.string(), only: z.boolean() }),
    async ({ runtime }, { id, choices, because, only }) => {
      const { plan, dependents } = await runtime.reject(id, choices, { because, only, ...PERSON });
      return { rest: plan?.id, dependents: dependents.map(({ text }) => text) };
    },
  ),
  rebase: call(Plan, async ({ runtime }, { id }) => {
    const { plan, merged, conflicts } = await runtime.rebase(id, PERSON);
    return { rest: plan?.id, merged, conflicts };
  }),
  /** It accepts the inputs and approves the prompts that the page showed. Any other prompt is put to the person. */
  commit: call(
    Plan.extend({ accepted: z.array(z.tuple([z.string(), z.string()])), approved: z.array(Prompt) }),
    ({ runtime, questions }, { id, accepted, approved }) =>
      runtime.commit(id, {
        person: true,
        acceptChangedInputs: Object.fromEntries(accepted),
        approve: approverOf(approved, questions),
      }),
  ),
  /** Says no to a plan's prompts, on the record. */
  refuse: call(Plan, async ({ runtime }, { id }) => {
    const options = { person: true, acceptChangedInputs: (await runtime.revalidate(id, QUIET)).inputDigests };
    // With nothing to ask, the commit would go ahead.
    const isAsked = (await runtime.mayCommit(id, options)).needs.length > 0;
    if (isAsked) await runtime.commit(id, { ...options, approve: () => false });
    return { isAsked };
  }),
  answer: call(z.object({ id: z.string(), isYes: z.boolean() }), async ({ questions }, { id, isYes }) => {
    questions.answer(id, isYes);
    return {};
  }),
  undo: call(Plan, ({ runtime }, { id }) => runtime.undo(id, { person: true })),
  discard: call(Plan.extend({ because: z.string() }), ({ runtime }, { id, because }) =>
    runtime.discard(id, { because: because.trim() || undefined, ...PERSON }),
  ),
};

export type Calls = typeof CALLS;
