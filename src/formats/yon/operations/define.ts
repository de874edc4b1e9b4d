import * as z from "zod";
import type { OperationCall, OperationInputs } from "../../../protocol/operation-calls.ts";
import { StepFailure } from "../failure.ts";
import { asData, asNumber, asText, convert, isMap } from "../values.ts";
import type { Args, Operation, StepContext } from "./types.ts";

const expecting = (what: string): { error: (issue: { input?: unknown }) => string } => ({
  error: ({ input }) => (input === undefined ? "is missing" : `must be ${what}`),
});

const scalarAsText = (value: unknown): unknown => convert(value ?? null, "string") ?? value;

/** The kinds of argument. Each also takes its value as text, which is how a document writes it. */
export const arg = {
  any: z.custom<unknown>((value) => value !== undefined, expecting("a value")),
  text: z.preprocess(scalarAsText, z.string(expecting("text"))),
  name: z.preprocess(scalarAsText, z.string(expecting("text")).min(1, "is empty")),
  flag: z.preprocess((value) => convert(value, "bool") ?? value, z.boolean(expecting("true or false"))),
  amount: z.preprocess((value) => value && asNumber(value), z.number(expecting("a number")).min(0, "is negative")),
  list: z.preprocess(asData, z.custom<unknown[]>(Array.isArray, expecting("a list"))),
  map: z.preprocess(asData, z.custom<Args>(isMap, expecting("a map"))),
  oneOf: <const Word extends string>(...words: [Word, ...Word[]]): z.ZodType<Word> =>
    z.preprocess((value) => asText(value).toLowerCase(), z.enum(words, expecting(`one of ${words.join(", ")}`))),
};

type Definition<Shape extends z.ZodRawShape> = Omit<Operation<z.output<z.ZodObject<Shape>>>, "args"> & {
  args: Shape;
  /** Takes arguments beyond those that it names. */
  open?: boolean;
};

export function define<Shape extends z.ZodRawShape>({ args, open, ...rest }: Definition<Shape>): Operation {
  return { ...rest, args: open ? z.looseObject(args) : z.strictObject(args) } as Operation;
}

/** What is wrong with the arguments. Those in `pending` are given, but their values are not known yet. */
export function argumentProblems(operation: Operation, args: Args, pending: readonly string[] = []): string[] {
  const known = Object.keys(operation.args.shape).join(", ") || "none";
  const given = { ...Object.fromEntries(pending.map((key) => [key, null])), ...args };
  return (operation.args.safeParse(given).error?.issues ?? []).flatMap((issue) => {
    if (issue.code === "unrecognized_keys") {
      return `${operation.name} takes no argument '${issue.keys.join("', '")}'. It takes: ${known}.`;
    }
    const key = String(issue.path[0]);
    return pending.includes(key) ? [] : `The argument '${key}' of ${operation.name} ${issue.message}.`;
  });
}

export function parseArguments(operation: Operation, args: Args): Args {
  const { data } = operation.args.safeParse(args);
  if (data) return data;
  throw new StepFailure("E107", argumentProblems(operation, args).join(" "));
}

/** Runs one of the operations in guest/programs/operations.ts. */
export async function inSandbox<Name extends keyof OperationInputs>(
  context: Pick<StepContext, "sandbox">,
  name: Name,
  input: OperationInputs[Name],
): Promise<unknown> {
  const call: OperationCall<Name> = { name, input };
  // These two write data out, so they parse their own input and keep its large integers.
  const isExact = name === "serialize" || name === "render";
  return (await context.sandbox("operations", isExact ? JSON.stringify(call) : call)).value;
}
