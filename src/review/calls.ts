import * as z from "zod";
import type { Runtime } from "../index.ts";

/** All that the page can ask of the runtime. Whoever holds the token is a person. */

const DECIDED_SHOWN = 30;
const LOG_SHOWN = 500;

const Plan = z.object({ id: z.string().min(1) });
const Ordinal = z.int().min(1);

function call<Input, Output>(
  input: z.ZodType<Input>,
  answer: (runtime: Runtime, input: Input) => Promise<Output>,
): Call<Input, Output> {
  return { input, answer };
}

export interface Call<Input = unknown, Output = unknown> {
  input: z.ZodType<Input>;
  answer(runtime: Runtime, input: Input): Promise<Output>;
}

export const CALLS = {
  plans: call(z.object({}), async (runtime) => {
    const waiting = await runtime.plans();
    const all = await runtime.plans({ all: true, limit: waiting.length + DECIDED_SHOWN });
    return { root: runtime.root, waiting, decided: all.filter(({ status }) => status !== "pending") };
  }),
  show: call(Plan, (runtime, { id }) => runtime.show(id)),
  revalidate: call(Plan, (runtime, { id }) => runtime.revalidate(id)),
  diffs: call(Plan.extend({ n: Ordinal }), (runtime, { id, n }) => runtime.diffs(id, { from: n, to: n })),
  dependents: call(Plan.extend({ n: Ordinal }), async (runtime, { id, n }) => {
    const { dependents } = await runtime.reject(id, n, { dryRun: true });
    return dependents.map(({ text, safeguard = false }) => ({ text, safeguard }));
  }),
  reject: call(
    Plan.extend({ n: Ordinal, because: z.string(), only: z.boolean().optional() }),
    async (runtime, { id, n, because, only }) => {
      const { plan, dependents } = await runtime.reject(id, n, { because, only, actor: "person" });
      return { rest: plan?.id, dependents: dependents.map(({ text }) => text) };
    },
  ),
  commit: call(
    Plan.extend({ acceptChangedInputs: z.boolean(), approved: z.boolean() }),
    (runtime, { id, acceptChangedInputs, approved }) =>
      runtime.commit(id, { person: true, acceptChangedInputs, approve: () => approved }),
  ),
  undo: call(Plan, (runtime, { id }) => runtime.undo(id, { person: true })),
  discard: call(Plan, (runtime, { id }) => runtime.discard(id, { actor: "person" })),
  log: call(z.object({ actor: z.string().optional(), action: z.string().optional() }), (runtime, filter) =>
    runtime.log({ ...filter, limit: LOG_SHOWN }),
  ),
};

export type Calls = typeof CALLS;
