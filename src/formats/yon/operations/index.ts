import type { RegisteredFunction } from "../../../host/functions.ts";
import { StepFailure } from "../failure.ts";
import { quote } from "../report.ts";
import { asPlain, asPlanned } from "../values.ts";
import { CONTROL_OPERATIONS } from "./control.ts";
import { DATA_OPERATIONS } from "./data.ts";
import { arg, define } from "./define.ts";
import { DIALOGUE_OPERATIONS } from "./dialogue.ts";
import { FILE_OPERATIONS } from "./files.ts";
import { NETWORK_OPERATIONS } from "./network.ts";
import type { Args, Operation } from "./types.ts";

/** The embedder's host functions, by name. */
export type OwnFunctions = ReadonlyMap<string, RegisteredFunction>;

/** The `std:` operations, by name. */
export const STANDARD: ReadonlyMap<string, Operation> = new Map(
  [FILE_OPERATIONS, DATA_OPERATIONS, CONTROL_OPERATIONS, DIALOGUE_OPERATIONS, NETWORK_OPERATIONS]
    .flat()
    .map((operation) => [operation.name, operation]),
);

/** The parts of `namespace:group.action@vN`. */
export function splitName(op: string): { namespace: string; name: string; version: string | undefined } {
  const [full = "", version] = op.split("@");
  const colon = full.indexOf(":");
  return { namespace: colon < 0 ? "std" : full.slice(0, colon), name: full.slice(colon + 1), version };
}

/** A standard operation, or else the host function with that name or action, in whatever namespace. */
export function findOperation(op: string, functions: OwnFunctions): Operation {
  const { namespace, name, version = "v1" } = splitName(op);
  const standard = STANDARD.get(name);
  const [functionName, declared] = [...functions].find(([key]) => key === name) ??
    [...functions].find(([, { action }]) => action === name) ?? [name];
  // A host function never takes a standard name, which would put it beyond the rules for that name.
  const operation = standard ? namespace === "std" && standard : declared && fromFunction(functionName, declared);
  if (!operation) return standIn(name, new StepFailure("E102", `The operation ${quote(op)} is not registered.`));
  if (version === "v1") return operation;
  return standIn(name, new StepFailure("E004", `${quote(op)} is not registered: the only version is v1.`));
}

function standIn(name: string, missing: StepFailure): Operation {
  return define({ name, class: "RISK", args: {}, open: true, missing, run: () => Promise.reject(missing) });
}

function fromFunction(name: string, declared: RegisteredFunction): Operation {
  // Its input is the step's arguments or, with none, the first `in` value.
  const inputOf = ({ in: piped, ...named }: Args): unknown =>
    asPlain(Object.keys(named).length > 0 ? named : (piped ?? {}));
  function resource(args: Args): string {
    const { data, error } = declared.input.safeParse(inputOf(args));
    if (!error) return declared.resource?.(data) ?? "";
    const problems = error.issues.map(({ path, message }) => `${path.join(".") || "input"}: ${message}`);
    throw new StepFailure("E107", `The input of ${name} is not valid. ${problems.join("; ")}.`);
  }
  return define({
    name: declared.action,
    class: "effect" in declared ? "RISK" : "GATE",
    args: { in: arg.any.optional() },
    open: true,
    piped: ["in"],
    needs: [{ action: declared.action, resource }],
    async run(args, context) {
      const answer = await context.call(name, inputOf(args));
      return "effect" in declared ? asPlanned(answer) : answer;
    },
  });
}
