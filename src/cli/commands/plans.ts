import { type Command, Option } from "commander";
import type { PlanListing, PlanView, RejectOptions, Runtime } from "../../index.ts";
import { misuse } from "../../protocol/errors.ts";
import { printable, printableLine } from "../../util/printable.ts";
import { PLAN_ARGUMENT, wholeNumber } from "../arguments.ts";
import { localTime, paint, report, table, wantsJson } from "../output.ts";
import { dependentLines, listed, operationLines, planLines } from "../plan-view.ts";
import { withRuntime } from "../session.ts";
import { withProgress } from "../terminal.ts";

export function register(program: Command): void {
  program
    .command("plans")
    .description("list the plans that wait for a decision, newest first")
    .option("--all", "list the committed, undone and discarded ones too")
    .action(({ all }: { all?: boolean }, command: Command) =>
      withRuntime(command, async (runtime) => {
        const plans = await runtime.plans({ all });
        report({ ok: true, plans }, () => (plans.length === 0 ? ["No plan is waiting."] : listing(plans)));
      }),
    );

  program
    .command("show")
    .description("show a plan: its operations, risks and diffs")
    .argument("[plan]", `${PLAN_ARGUMENT} (default: the latest)`)
    .addOption(new Option("--patch", "print only a patch, which git apply accepts").conflicts("brief"))
    .option("--brief", "leave out the diffs")
    .action((id: string | undefined, { patch, brief }: { patch?: boolean; brief?: boolean }, command: Command) =>
      withRuntime(command, (runtime) => (patch ? showPatch(runtime, id) : show(runtime, id, brief))),
    );

  program
    .command("reject")
    .description("drop operations from a plan, with all that depends on them")
    .argument("<plan>", PLAN_ARGUMENT)
    .argument("<n...>", "the operations' numbers", (text, earlier: number[] = []) => [...earlier, wholeNumber(text)])
    .option("--because <text>", "why, for the audit trail (required, except for a dry run)")
    .option("--only", "keep the deletions and edits that would go as a safeguard")
    .option("--dry-run", "only say which operations would go")
    .action((id: string, numbers: number[], { because, only, dryRun }: RejectOptions, command: Command) =>
      withRuntime(command, (runtime) => reject(runtime, id, numbers, { because, only, dryRun })),
    );

  program
    .command("discard")
    .description("drop whole plans")
    .argument("[plan...]", "their ids, or the start of each")
    .option("--all", "drop every plan that waits")
    .action((ids: string[], { all = false }: { all?: boolean }, command: Command) =>
      withRuntime(command, (runtime) => discard(runtime, ids, all)),
    );
}

async function discard(runtime: Runtime, ids: string[], all: boolean): Promise<void> {
  if (all === ids.length > 0) misuse("Either name the plans to discard, or pass --all.");
  const plans = await runtime.discard(all ? (await runtime.plans()).map(({ id }) => id) : ids, { actor: "person" });
  report({ ok: true, ...(ids.length === 1 && plans[0]), plans }, () =>
    plans.length === 0 ? ["No plan is waiting."] : plans.map(({ id }) => `Discarded plan ${id}.`),
  );
}

function listing(plans: readonly PlanListing[]): string[] {
  return table([
    ["PLAN", "STATUS", "MADE", "BY", "FROM", "WHAT"],
    ...plans.map(({ id, status, createdAt, actor, title, summary }) =>
      [id, status, localTime(createdAt), actor, title, summary].map(printableLine),
    ),
  ]);
}

async function show(runtime: Runtime, id: string | undefined, brief = false): Promise<void> {
  const plan = await runtime.show(id);
  const { validity, diffs } = await withProgress("Comparing", async () => ({
    validity: plan.status === "pending" ? await runtime.revalidate(plan.id) : undefined,
    diffs: brief ? [] : await runtime.diffs(plan.id),
  }));
  report({ ok: true, ...plan, validity, diffs }, () => {
    const diffOf = new Map(diffs.map((diff) => [diff.n, diff]));
    const details = (brief ? [] : plan.operations).map((operation) =>
      operationLines(operation, diffOf.get(operation.n)),
    );
    const stale = validity?.error ? ["", `${paint("red", "Stale:")} ${printable(validity.error.message)}`] : [];
    return [...planLines(plan), ...details.flatMap((lines) => (lines.length > 1 ? ["", ...lines] : [])), ...stale];
  });
}

async function showPatch(runtime: Runtime, id: string | undefined): Promise<void> {
  const patch = await runtime.patch(id);
  report({ ok: true, patch });
  // A program needs the exact bytes, and a terminal must not obey them.
  if (!wantsJson) process.stdout.write(process.stdout.isTTY ? printable(patch) : patch);
}

async function reject(runtime: Runtime, id: string, numbers: number[], options: RejectOptions): Promise<void> {
  if (!options.dryRun && options.because === undefined) misuse("Say why the step is rejected, with --because.");
  const rejection = await runtime.reject(id, numbers, { ...options, actor: "person" });
  const { plan, rejected, dependents } = rejection;
  const rest: PlanView | null = plan && (await runtime.show(plan.id));
  const left = rest
    ? ["What is left is a new plan.", ...planLines(rest, { brief: true })]
    : ["Nothing is left of the plan."];
  const hint = dependents.some(({ safeguard }) => safeguard) ? " With --only, the safeguards stay in the plan." : "";
  report({ ok: true, ...rejection }, () => [
    options.dryRun ? "Would reject:" : "Rejected:",
    ...listed(rejected),
    ...dependentLines(dependents),
    "",
    ...(options.dryRun ? [`Nothing has changed.${hint}`] : left),
  ]);
}
