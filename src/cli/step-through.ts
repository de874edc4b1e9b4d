import type { PlanView, Runtime } from "../index.ts";
import { SafeworldError } from "../protocol/errors.ts";
import { named } from "../util/words.ts";
import { paint } from "./output.ts";
import { dependentLines, operationLines } from "./plan-view.ts";
import { ask, hasTerminal } from "./terminal.ts";

const CHOICES = "[y]es, [n]o, [a]ll the rest, none of the [r]est, [q]uit";

/** Asks about each operation. Gives the plan that holds the accepted ones, or nothing if none is to be committed. */
export async function stepThrough(runtime: Runtime, id: string, interrupt: AbortSignal): Promise<string | undefined> {
  if (!hasTerminal()) {
    throw new SafeworldError("BAD_USAGE", "--interactive needs a terminal. Without one, use safeworld reject.");
  }
  const plan = await runtime.show(id);
  const { error } = await runtime.revalidate(plan.id);
  if (error?.code === "PLAN_CLOSED") throw new SafeworldError(error.code, error.message);
  const unwanted = await chooseUnwanted(runtime, plan, interrupt);
  if (!unwanted) return undefined;
  if (unwanted.length === 0) return plan.id;

  return leaveOut(runtime, plan, unwanted, interrupt);
}

async function leaveOut(
  runtime: Runtime,
  { id, count }: PlanView,
  unwanted: number[],
  interrupt: AbortSignal,
): Promise<string | undefined> {
  const { dependents } = await runtime.reject(id, unwanted, { dryRun: true });
  const reject = async (only: boolean): Promise<string | undefined> => {
    const because = "left out in an interactive commit";
    return (await runtime.reject(id, unwanted, { because, actor: "person", only })).plan?.id;
  };
  if (dependents.length === 0) return reject(false);

  // What is left is less than what the person said yes to.
  const lines = ["", `You left out ${named(unwanted.map(String))}.`, ...dependentLines(dependents)];
  const hasSafeguards = dependents.some(({ safeguard }) => safeguard);
  if (!hasSafeguards && unwanted.length + dependents.length === count) {
    process.stderr.write(`${lines.join("\n")}\n`);
    return reject(false);
  }
  const choices = hasSafeguards ? "[y/N], or [o]verride the safeguards:" : "[y/N]";
  const answer = await ask(lines, `Commit what is left? ${choices}`, interrupt);
  if (answer === undefined) return undefined;
  const overrides = hasSafeguards && /^o(verride)?$/.test(answer);
  const rest = await reject(overrides);
  if (overrides || /^y(es)?$/.test(answer)) return rest;
  if (rest) process.stderr.write(`What is left waits as plan ${rest}.\n`);
  return undefined;
}

async function chooseUnwanted(runtime: Runtime, plan: PlanView, interrupt: AbortSignal): Promise<number[] | undefined> {
  const unwanted: number[] = [];
  for (const operation of plan.operations) {
    const { n } = operation;
    const [diff] = await runtime.diffs(plan.id, { from: n, to: n });
    const risks = plan.risks.filter(({ severity, operations }) => severity === "high" && operations.includes(n));
    const warnings = risks.map(({ kind }) => paint("red", `High risk: ${kind}`, process.stderr));
    const lines = ["", ...operationLines(operation, diff, process.stderr), ...warnings];
    const choice = await choose(lines, `Keep ${n} of ${plan.count}? ${CHOICES}:`, interrupt);
    if (choice === "q") return undefined;
    if (choice === "a") break;
    if (choice === "r") return [...unwanted, ...plan.operations.slice(n - 1).map((rest) => rest.n)];
    if (choice === "n") unwanted.push(n);
  }
  return unwanted;
}

async function choose(lines: readonly string[], question: string, interrupt: AbortSignal): Promise<string> {
  const answer = (await ask(lines, question, interrupt)) ?? "q";
  return /^(?:y(?:es)?|no?|a(?:ll)?|r(?:est)?|q(?:uit)?)$/.test(answer)
    ? answer.charAt(0)
    : choose([], question, interrupt);
}
