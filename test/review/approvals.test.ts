import { expect, test, vi } from "vitest";
import * as z from "zod";
import { CALLS } from "../../src/review/calls.ts";
import { Questions } from "../../src/review/questions.ts";
import { setUp } from "../support/runtime.ts";

test("an approval on the page does not answer for a later step whose resource turns out the same", async () => {
  const effect = vi.fn(() => ({ next: "boss" }));
  const send = { action: "send", input: z.object({ to: z.string() }), resource: ({ to }) => to, effect };
  const policy = {
    actions: { send: { risk: 1 } },
    rules: [
      { action: "send", verdict: "allow" },
      { action: "send", resource: "boss", verdict: "prompt" },
    ],
  };
  const { runtime } = await setUp({}, { functions: { send }, policy });
  const { plan } = await runtime.run({
    code: `import { send } from "safeworld:host"; await send({ to: (await send({ to: "boss" })).next })`,
  });
  const approved = (await runtime.show(plan.id)).needs.filter(({ kind }) => kind === "prompt");
  expect(approved).toMatchObject([{ operations: [1] }]);

  const questions = new Questions();
  const ask = vi.spyOn(questions, "ask").mockResolvedValue(false);
  const context = { runtime, questions, signal: new AbortController().signal };
  const { error } = await CALLS.commit.answer(context, { id: plan.id, accepted: [], approved });
  expect([error?.code, ask.mock.calls.length, effect.mock.calls.length]).toEqual(["REFUSED_BY_GATE", 1, 1]);
});
