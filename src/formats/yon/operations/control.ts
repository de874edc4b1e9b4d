import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { StepFailure } from "../failure.ts";
import { WORKFLOW_LIMITS } from "../limits.ts";
import { asText } from "../values.ts";
import { arg, define } from "./define.ts";
import type { Callee, Operation } from "./types.ts";

export const LOOP_VARIABLE = "item";

/** A longer timer would fire at once. The workflow's own deadline comes long before. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(Math.min(ms, 2 ** 31 - 1), undefined, { signal });
}

export const CALL = define({
  name: "workflow.call",
  class: "GATE",
  args: { ref: arg.any.pipe(z.custom<Callee>()), args: arg.map.optional() },
  open: true,
  readings: { ref: "document" },
  needs: [{ action: "workflow.call", otherwise: "fs.read" }],
  touchesAnyPath: true,
  waits: "steps",
  run: ({ ref, args, ...others }, context) => context.runWorkflow(ref, { ...others, ...args }),
});

export const CONTROL_OPERATIONS: Operation[] = [
  CALL,
  define({
    name: "control.if",
    class: "SAFE",
    args: { cond: arg.any, then_step: arg.name.optional(), else_step: arg.name.optional() },
    piped: ["cond"],
    readings: { cond: "assertion", then_step: "branch", else_step: "branch" },
    run: ({ cond, then_step, else_step }, context) => context.choose(cond ? then_step : else_step),
  }),
  define({
    name: "control.match",
    class: "SAFE",
    args: { value: arg.any, cases: arg.map },
    piped: ["value"],
    readings: { cases: "branch" },
    run({ value, cases }, context) {
      const key = [asText(value), "_", "default"].find((candidate) => Object.hasOwn(cases, candidate));
      return context.choose(key === undefined ? undefined : asText(cases[key]));
    },
  }),
  define({
    name: "control.foreach",
    class: "SAFE",
    args: { items: arg.list, step: arg.name.optional(), as: arg.name.default(LOOP_VARIABLE) },
    piped: ["items"],
    readings: { items: "reference", step: "body" },
    waits: "steps",
    async run({ items, step, as }, context) {
      if (items.length > WORKFLOW_LIMITS.loopItems) {
        throw new StepFailure("E107", `A loop takes at most ${WORKFLOW_LIMITS.loopItems} items, not ${items.length}.`);
      }
      if (step === undefined) return items;
      const results: unknown[] = [];
      for (const item of items) results.push(await context.runBody(as, item));
      return results.filter((result) => result !== undefined);
    },
  }),
  define({
    name: "control.parallel",
    class: "SAFE",
    args: { steps: arg.list },
    readings: { steps: "member" },
    // The members are steps like any other, and so already run side by side: this one joins them.
    run: ({ steps }, context) => steps.map((step) => context.resultOf(String(step))),
  }),
  define({
    name: "control.sleep",
    class: "SAFE",
    args: { ms: arg.amount },
    waits: "time",
    run: ({ ms }, { signal }) => pause(ms, signal),
  }),
  define({
    name: "control.return",
    class: "SAFE",
    args: { value: arg.any.optional() },
    piped: ["value"],
    readings: { value: "reference" },
    exits: true,
    run: ({ value }) => value,
  }),
  define({
    name: "control.await",
    class: "SAFE",
    args: { refs: arg.list.optional() },
    readings: { refs: "references" },
    // A step starts only once all that it cites is there.
    run: () => null,
  }),
];
