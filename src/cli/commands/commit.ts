import { type Command, Option } from "commander";
import type { CommitOptions, CommitResult, Runtime } from "../../index.ts";
import { printableLine } from "../../util/printable.ts";
import { counted } from "../../util/words.ts";
import { PLAN_ARGUMENT, repeated, wholeNumber } from "../arguments.ts";
import { commitWithProgress, progressLabel, sayCommitted, sayOutcome } from "../committing.ts";
import { EXIT, report, say, sayFailure } from "../output.ts";
import { needLines } from "../plan-view.ts";
import { withRuntime } from "../session.ts";
import { stepThrough } from "../step-through.ts";
import { withProgress } from "../terminal.ts";

interface Flags extends Pick<CommitOptions, "under" | "maxOperations" | "acceptChangedInputs"> {
  kind?: string[];
  as?: string;
  yes?: boolean;
  interactive?: boolean;
  dryRun?: boolean;
}

export function register(program: Command): void {
  program
    .command("commit")
    .description("apply a plan to the workspace: all of it, or none")
    .argument("<plan>", PLAN_ARGUMENT)
    .option("--under <dir>", "refuse it unless it stays in this folder of the workspace; repeatable", repeated)
    .option(
      "--kind <kind>",
      "refuse it unless it has only this kind of operation, such as create; repeatable",
      repeated,
    )
    .option("--max-operations <n>", "refuse it if it has more operations than this", wholeNumber)
    .option(
      "--accept-changed-inputs",
      "go ahead although something that the run only read, listed or looked for has changed",
    )
    .addOption(
      new Option("-i, --interactive", "choose its operations and hunks one by one").conflicts(["dryRun", "yes"]),
    )
    .option("-y, --yes", "answer yes wherever the policy says prompt")
    .option("--as <actor>", "who commits (default: person)")
    .option("--dry-run", "only say whether it would be committed")
    .action((plan: string, flags: Flags, command: Command) =>
      withRuntime(command, (runtime, interrupt) => commit(runtime, plan, flags, interrupt)),
    );

  program
    .command("undo")
    .description("put back every file that a commit changed")
    .argument("<plan>", PLAN_ARGUMENT)
    .option("--as <actor>", "who undoes it (default: person)")
    .action((plan: string, flags: Pick<Flags, "as">, command: Command) =>
      withRuntime(command, async (runtime, interrupt) => {
        if (interrupt.aborted) return decline("Nothing was undone.");
        const result = await withProgress("Undoing", (relabel) =>
          runtime.undo(plan, {
            actor: flags.as,
            person: true,
            onProgress: (progress) => relabel(`Undoing: ${progressLabel(progress)}`),
          }),
        );
        conclude(sayOutcome(result, `Undid ${counted(result.committed, "operation")}.`));
      }),
    );
}

async function commit(runtime: Runtime, plan: string, flags: Flags, interrupt: AbortSignal): Promise<void> {
  const { under, kind: kinds, maxOperations, acceptChangedInputs, as: actor } = flags;
  const approve = flags.yes ? () => true : undefined;
  const options = { under, kinds, maxOperations, acceptChangedInputs, actor, approve, person: true };
  if (flags.dryRun) {
    const clearance = await runtime.mayCommit(plan, options);
    if (clearance.needs.length > 0) say(["The commit would ask first.", ...needLines(clearance.needs)]);
    else if (clearance.error) sayFailure(clearance.error);
    else say([printableLine(clearance.reason)]);
    return conclude({ ...clearance, committed: 0, skipped: 0 });
  }
  const { plan: chosen, shown } = flags.interactive ? await stepThrough(runtime, plan, interrupt) : { plan };
  if (shown && acceptChangedInputs) options.acceptChangedInputs = shown;
  // Opening a runtime can take seconds, and a commit that has begun does not stop.
  if (chosen === undefined || interrupt.aborted) return decline("Nothing was committed.");
  conclude(sayCommitted(chosen, await commitWithProgress(runtime, chosen, options)), chosen);
}

function decline(message: string): void {
  const error = { code: "ABORTED", message } as const;
  sayFailure(error);
  conclude({ ok: false, committed: 0, skipped: 0, error });
}

function conclude(result: CommitResult, plan?: string): void {
  report({ ...result, plan }, undefined, result.ok ? EXIT.done : EXIT.refused);
}
