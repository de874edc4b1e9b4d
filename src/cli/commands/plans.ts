import { type Command, Option } from "commander";
import type { PlanListing, PlanView, RejectOptions, Runtime } from "../../index.ts";
import { misuse } from "../../protocol/errors.ts";
import { printable, printableLine } from "../../util/printable.ts";
import { named } from "../../util/words.ts";
import { PLAN_ARGUMENT } from "../arguments.ts";
import { EXIT, followUp, localTime, paint, report, say, sayFailure, table, wantsJson } from "../output.ts";
import { patchGaps } from "../patch-gaps.ts";
import { dependentLines, listed, operationLines, planLines } from "../plan-view.ts";
import { withRuntime } from "../session.ts";
import { withProgress } from "../terminal.ts";

interface ShowFlags {
  patch?: boolean;
  brief?: boolean;
  text?: boolean;
}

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
    .option("--text", "show binary files as text too")
    .action((id: string | undefined, flags: ShowFlags, command: Command) =>
      withRuntime(command, (runtime) => (flags.patch ? showPatch(runtime, id) : show(runtime, id, flags))),
    );

  program
    .command("rebase")
    .description("merge a plan with the edits made to its files since, as a new plan")
    .argument("<plan>", PLAN_ARGUMENT)
    .action((id: string, _flags: object, command: Command) => withRuntime(command, (runtime) => rebase(runtime, id)));

  program
    .command("reject")
    .description("drop operations or hunks from a plan, with all that depends on them")
    .argument("<plan>", PLAN_ARGUMENT)
    .argument("<n...>", "an operation's number, such as 3, or a hunk's, such as 3.2")
    .option("--because <text>", "why, for the audit trail and the model (required, except for a dry run)")
    .option("--only", "keep the deletions and edits that would go as a safeguard")
    .option("--dry-run", "only say which operations would go")
    .action((id: string, numbers: string[], { because, only, dryRun }: RejectOptions, command: Command) =>
      withRuntime(command, (runtime) => reject(runtime, id, numbers, { because, only, dryRun })),
    );

  program
    .command("discard")
    .description("drop whole plans")
    .argument("[plan...]", "their ids, or the start of each")
    .option("--all", "drop every plan that waits")
    .option("--because <text>", "why, for the audit trail and the model")
    .action((ids: string[], { all = false, because }: { all?: boolean; because?: string }, command: Command) =>
      withRuntime(command, (runtime) => discard(runtime, ids, all, because)),
    );
}

async function discard(runtime: Runtime, ids: string[], all: boolean, because?: string): Promise<void> {
  if (all === ids.length > 0) misuse("Either name the plans to discard, or pass --all.");
  const plans = await runtime.discard(all ? (await runtime.plans()).map(({ id }) => id) : ids, {
    actor: "person",
    because,
  });
  report({ ok: true, ...(ids.length === 1 && plans[0]), plans }, () =>
    plans.length === 0
      ? ["No plan is waiting."]
      : plans.map(
          ({ id, newer }) =>
            `Discarded plan ${id}.${newer ? ` The work that came after it waits as plan ${newer}.` : ""}`,
        ),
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

async function show(runtime: Runtime, id: string | undefined, { brief, text }: ShowFlags): Promise<void> {
  const plan = await runtime.show(id);
  const { validity, diffs } = await withProgress("Comparing", async () => ({
    validity: plan.status === "pending" || plan.status === "superseded" ? await runtime.revalidate(plan.id) : undefined,
    diffs: brief ? [] : await runtime.diffs(plan.id, { text }),
  }));
  report({ ok: true, ...plan, validity, diffs }, () => {
    const diffOf = new Map(diffs.map((diff) => [diff.n, diff]));
    const staleSteps = new Set(validity?.staleOperations);
    const details = (brief ? [] : plan.operations).map((operation) =>
      operationLines(operation, diffOf.get(operation.n), { isStale: staleSteps.has(operation.n) }),
    );
    const stale = validity?.error ? ["", `${paint("red", "Stale:")} ${printable(validity.error.message)}`] : [];
    return [...planLines(plan), ...details.flatMap((lines) => (lines.length > 1 ? ["", ...lines] : [])), ...stale];
  });
}

async function showPatch(runtime: Runtime, id: string | undefined): Promise<void> {
  const plan = await runtime.show(id);
  const patch = await runtime.patch(plan.id);
  const { incomplete, emptied } = patchGaps(plan.operations, runtime.root);
  report({ ok: true, patch, incomplete, emptied });
  if (incomplete.length > 0) {
    const steps = `${incomplete.length > 1 ? "steps" : "step"} ${named(incomplete.map(String))}`;
    const why = "Git's format has no effects, empty folders or times, and no mode but the executable bit.";
    const lost = emptied.length > 0 ? ` It would empty and remove ${named(emptied)}, which a commit keeps.` : "";
    say(
      [`The patch does not reproduce ${steps}. ${why}${lost} To apply all: ${followUp(`commit ${plan.id}`)}`],
      process.stderr,
    );
  }
  // A program needs the exact bytes, and a terminal must not obey them.
  if (!wantsJson) process.stdout.write(process.stdout.isTTY ? printable(patch) : patch);
}

async function rebase(runtime: Runtime, id: string): Promise<void> {
  const result = await withProgress("Merging", () => runtime.rebase(id, { actor: "person" }));
  const { plan, merged, conflicts, error } = result;
  if (error) {
    const lines = conflicts.map(
      ({ path, reason, operations }) => `  ${printableLine(path)} (step ${named(operations.map(String))}): ${reason}`,
    );
    report(result, () => ["Conflicts:", ...lines], EXIT.refused);
    return sayFailure(error);
  }
  const rest = plan && merged.length > 0 ? await runtime.show(plan.id) : undefined;
  const stale = plan && (await runtime.revalidate(plan.id)).error;
  report(result, () => [
    merged.length > 0 ? `Merged the edits to ${named(merged)}.` : `Plan ${plan?.id} needs no merge.`,
    ...(plan ? [] : ["Nothing is left to do: the workspace holds all of the plan already."]),
    ...(rest ? [...planLines(rest, { brief: true }), "", `To apply it: ${followUp(`commit ${rest.id}`)}`] : []),
    ...(stale ? ["", `${paint("red", "Stale:")} ${printable(stale.message)}`] : []),
  ]);
}

async function reject(runtime: Runtime, id: string, numbers: string[], options: RejectOptions): Promise<void> {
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
