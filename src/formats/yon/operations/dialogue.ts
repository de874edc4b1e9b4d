import { prompt, resolveModel } from "../../../model/index.ts";
import { StepFailure } from "../failure.ts";
import { asText } from "../values.ts";
import { arg, define } from "./define.ts";
import type { Args, Operation, StepContext } from "./types.ts";

/** The question, which is the first of `keys` that is given, and then each other argument and input under its name. */
function compose(keys: string[], args: Args, { inputs, uses }: StepContext): string {
  const key = keys.find((each) => args[each] !== undefined);
  const others = Object.entries(args).flatMap(([name, value]) => (name === key ? [] : { name, value }));
  const parts = [...others, ...inputs, ...uses].map(({ name, value }) => `${name}:\n${asText(value)}`);
  return (key === undefined ? parts : [asText(args[key]), ...parts]).join("\n\n");
}

function asking(name: string, settle: (answer: boolean | null) => unknown): Operation {
  return define({
    name,
    class: "GATE",
    args: { question: arg.any.optional(), task: arg.any.optional() },
    open: true,
    needs: [{ action: name }],
    waits: "person",
    run: async (args, context) => settle(await context.ask(compose(["question", "task"], args, context))),
  });
}

function refuse(answer: false | null): never {
  throw new StepFailure("E003", answer === null ? "Nobody answered the review." : "A person did not approve it.");
}

export const PROMPT_MODEL = define({
  name: "ai.prompt",
  class: "GATE",
  args: { task: arg.any.optional(), prompt: arg.any.optional(), model: arg.name.optional() },
  open: true,
  needs: [{ action: "ai.prompt", on: { arg: "model", kind: "model" } }],
  async run({ model, ...args }, context) {
    const system = context.guidance.length > 0 ? `Keep to these rules.\n${context.guidance.join("\n")}` : undefined;
    // Whether to try again is for @RETRY to say.
    const settings = { system, signal: context.signal, deadlineMs: context.waitMs, retries: 0 };
    const question = compose(["task", "prompt"], args, context);
    const answer = await prompt(context.model ?? resolveModel(model ?? ""), question, settings);
    if (!answer.ok) {
      const code = answer.error.code === "TIMEOUT" ? "E002" : answer.status === 429 ? "E005" : "E107";
      const failure = new StepFailure(code, answer.error.message);
      failure.retryAfterMs = answer.kind === "permanent" ? Infinity : (answer.retryAfterMs ?? 0);
      throw failure;
    }
    if (answer.truncated) throw new StepFailure("E107", "The model ran out of tokens, so its answer is cut short.");
    return answer.text;
  },
});

export const DIALOGUE_OPERATIONS: Operation[] = [
  asking("handler.ask", (answer) => answer),
  asking("handler.review", (answer) => answer ?? refuse(answer)),
  asking("human.review", (answer) => answer || refuse(answer)),
  define({
    name: "handler.notify",
    class: "SAFE",
    args: { msg: arg.any, level: arg.oneOf("info", "warn", "error").default("info") },
    piped: ["msg"],
    run: ({ msg, level }, context) => context.print(level === "info" ? "stdout" : "stderr", `${asText(msg)}\n`),
  }),
  define({
    name: "io.print",
    class: "SAFE",
    args: { msg: arg.any },
    piped: ["msg"],
    run: ({ msg }, context) => context.print("stdout", `${asText(msg)}\n`),
  }),
  PROMPT_MODEL,
];
