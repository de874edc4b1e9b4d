import type { Choice, InputDigests, OperationDiff, PlanView, Runtime } from "../index.ts";
import { misuse, SafeworldError } from "../protocol/errors.ts";
import { printable } from "../util/printable.ts";
import { named } from "../util/words.ts";
import { paint } from "./output.ts";
import { dependentLines, hunkLines, operationLines } from "./plan-view.ts";
import { ask, hasTerminal } from "./terminal.ts";

const CHOICES = "[y]es, [n]o, [a]ll the rest, none of the [r]est, [q]uit";
const IN_PARTS = "[s]plit into hunks";

/**
 * Asks about each operation. Gives the plan that holds the accepted ones, or nothing if none is to be committed, and
 * the changed inputs that the person was shown.
 */
export async function stepThrough(
  runtime: Runtime,
  id: string,
  interrupt: AbortSignal,
): Promise<{ plan: string | undefined; shown: InputDigests }> {
  if (!hasTerminal()) {
    misuse("--interactive needs a terminal. Without one, use safeworld reject.");
  }
  const plan = await runtime.show(id);
  const { error, staleOperations, inputDigests: shown } = await runtime.revalidate(plan.id);
  if (error?.code === "PLAN_CLOSED") throw new SafeworldError(error.code, error.message);
  if (error) process.stderr.write(`${printable(error.message)}\n`);
  const unwanted = await chooseUnwanted(runtime, plan, new Set(staleOperations), interrupt);
  if (unwanted?.length === 0) return { plan: plan.id, shown };
  return { plan: unwanted && (await leaveOut(runtime, plan, unwanted, interrupt)), shown };
}

async function leaveOut(
  runtime: Runtime,
  { id, count }: PlanView,
  unwanted: Choice[],
  interrupt: AbortSignal,
): Promise<string | undefined> {
  const { rejected, dependents } = await runtime.reject(id, unwanted, { dryRun: true });
  const reject = async (only: boolean): Promise<string | undefined> => {
    const because = "left out in an interactive commit";
    return (await runtime.reject(id, unwanted, { because, actor: "person", only })).plan?.id;
  };
  if (dependents.length === 0) return reject(false);

  // What is left is less than what the person said yes to.
  const lines = ["", `You left out ${named(unwanted.map(String))}.`, ...dependentLines(dependents)];
  const hasSafeguards = dependents.some(({ safeguard }) => safeguard);
  if (!hasSafeguards && rejected.filter(({ hunks }) => !hunks).length + dependents.length === count) {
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

async function chooseUnwanted(
  runtime: Runtime,
  plan: PlanView,
  stale: Set<number>,
  interrupt: AbortSignal,
): Promise<Choice[] | undefined> {
  const unwanted: Choice[] = [];
  for (const operation of plan.operations) {
    const { n } = operation;
    const [diff] = await runtime.diffs(plan.id, { from: n, to: n });
    const risks = plan.risks.filter(({ severity, operations }) => severity === "high" && operations.includes(n));
    const warnings = risks.map(({ kind }) => paint("red", `High risk: ${kind}`, process.stderr));
    const lines = [
      "",
      ...operationLines(operation, diff, { stream: process.stderr, isStale: stale.has(n) }),
      ...warnings,
    ];
    const splits = diff && diff.hunks.length > 1;
    const question = `Keep ${n} of ${plan.count}? ${CHOICES}${splits ? `, ${IN_PARTS}` : ""}:`;
    const choice = await choose(lines, question, ["yes", "no", "all", "rest", ...(splits ? ["split"] : [])], interrupt);
    if (choice === "s") {
      const hunks = await unwantedHunks(diff as OperationDiff, interrupt);
      if (!hunks) return undefined;
      unwanted.push(...hunks);
    }
    if (choice === "q") return undefined;
    if (choice === "a") break;
    if (choice === "r") return [...unwanted, ...plan.operations.slice(n - 1).map((rest) => rest.n)];
    if (choice === "n") unwanted.push(n);
  }
  return unwanted;
}

async function unwantedHunks({ n, hunks }: OperationDiff, interrupt: AbortSignal): Promise<Choice[] | undefined> {
  const unwanted: Choice[] = [];
  for (const [at, hunk] of hunks.entries()) {
    const name = `${n}.${at + 1}`;
    const lines = ["", ...hunkLines(hunk, name, process.stderr)];
    const choice = await choose(lines, `Keep hunk ${name}? [y]es, [n]o, [q]uit:`, ["yes", "no"], interrupt);
    if (choice === "q") return undefined;
    if (choice === "n") unwanted.push(name);
  }
  return unwanted;
}

/** Gives the first letter of one of `words`, or `q`. */
async function choose(
  lines: readonly string[],
  question: string,
  words: string[],
  interrupt: AbortSignal,
): Promise<string> {
  const answer = (await ask(lines, question, interrupt)) ?? "q";
  const isKnown = [...words, "quit"].some((word) => answer === word || answer === word.charAt(0));
  return isKnown ? answer.charAt(0) : choose([], question, words, interrupt);
}
