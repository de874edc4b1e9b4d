import type { Environment } from "../host/environment.ts";
import { resolveLimits } from "../host/limits.ts";
import { withinWait } from "../host/wait.ts";
import { replacesFolder } from "../protocol/changes.ts";
import { encodeData } from "../protocol/data.ts";
import { ABORTED, type Failure, messageOf, misuse } from "../protocol/errors.ts";
import { addAnswer, type Folders, failedReply, type Job, type Program, type Reply } from "../protocol/job.ts";
import { MB, overQuota } from "../protocol/limits.ts";
import { type Refusal, Refusals } from "../protocol/refusals.ts";
import { addRunUsage } from "../protocol/usage.ts";
import type { Sandbox } from "../sandbox/types.ts";
import { keepBases } from "./bases.ts";
import { conflicts, takeTurn } from "./conflicts.ts";
import { parseData } from "./data.ts";
import { Questions } from "./questions.ts";
import { compileReplyCheck, forged, vetParts, vetReply } from "./reply.ts";
import type { Execution, Outcome } from "./types.ts";

const MAX_CONFLICTS = 100;
const CELL_CONFLICT: Failure = {
  code: "BUSY",
  message:
    "Another run on this workbench changed a file that this cell used. Its changes to files are dropped, and its variables stay.",
};

export interface Machinery {
  environment: Environment;
  sandbox: Sandbox;
  folders: Folders;
  /** Names the policy to workers. */
  policy: string;
  plansEffects: boolean;
  hasRun?: boolean;
}

/** One run, from its job to its place on the workbench. It changes nothing, so running it again is always safe. */
export async function execute(machinery: Machinery, execution: Execution): Promise<Outcome> {
  const { environment } = machinery;
  const startedAt = performance.now();
  const job = jobFor(machinery, execution);
  if (!machinery.hasRun) {
    job.policySpec = environment.gate.spec;
    setImmediate(compileReplyCheck);
  }
  machinery.hasRun = true;
  const questions = new Questions(environment, execution, job.limits);
  try {
    const outcome = await runUntilSettled(machinery, execution, job, questions);
    await execution.workbench.saveAhead();
    addRunUsage(outcome.usage, { wallMs: performance.now() - startedAt });
    return outcome;
  } finally {
    questions.end();
  }
}

function jobFor({ environment, folders, policy, plansEffects }: Machinery, execution: Execution): Job {
  const { actor, program, input, argv = [], env = {}, stdin = "", mounts, readOnly = false, approved = [] } = execution;
  const { id, inMemory } = environment.workspace;
  return {
    workspace: { id, inMemory },
    actor,
    program,
    input: asJson(input),
    argv: ["node", nameOf(program), ...argv],
    env,
    stdin: typeof stdin === "function" ? null : stdin,
    mounts,
    folders,
    limits: resolveLimits(execution.limits),
    policy,
    lasting: execution.interpreter !== undefined,
    readOnly,
    functions: environment.functions.names,
    plansEffects,
    answers: approved.map(({ action, resource }) => ({ action, resource, approved: true })),
  };
}

function nameOf(program: Program): string {
  return program.kind === "shipped" ? (program.script ?? program.name) : program.path;
}

function asJson(input: unknown): string | undefined {
  try {
    return encodeData(input);
  } catch (error) {
    misuse(`A run's input must be JSON data: ${messageOf(error)}`);
  }
}

async function runUntilSettled(
  { sandbox, environment }: Machinery,
  execution: Execution,
  job: Job,
  questions: Questions,
): Promise<Outcome> {
  const { workbench } = execution;
  const { program, limits } = job;
  if (program.kind !== "shipped" && Buffer.byteLength(program.source) > limits.codeMb * MB) {
    return conclude(
      failedReply({ code: "QUOTA_EXCEEDED", message: overQuota(limits, "codeMb", "The script") }),
      execution,
      questions,
    );
  }
  let lostConflicts = 0;
  let endTurn: (() => void) | undefined;
  try {
    for (;;) {
      if (!execution.disposable) {
        workbench.refresh();
        job.workbench = { id: workbench.id, version: workbench.version };
      }
      const { version } = workbench;
      const untrustedReply = await (execution.interpreter ?? sandbox).run(job, questions);
      const attempt = { job, gate: environment.gate, workbench, intake: questions.intake };
      let reply = await vetReply(untrustedReply, attempt);
      questions.measure(reply);
      if (reply.prompt || reply.needsStdin) {
        if (job.lasting) return conclude(failedReply(forged("a cell asks to be run again")), execution, questions);
        const unsupplied = await supply(reply, job, execution, questions);
        const failure = execution.signal?.aborted ? ABORTED : unsupplied;
        if (failure) return conclude(failedReply(failure), execution, questions);
        continue;
      }
      if (reply.changes.some(replacesFolder)) {
        const { withAlikeFoldersKept } = await import("./alike-folders.ts");
        reply = await withAlikeFoldersKept(environment.workspace, workbench, reply);
      }
      const vetted = await vetParts(reply, attempt);
      const losing = reply.changes.concat(workbench.sourcesLeftBy(reply.changes));
      await keepBases(environment.workspace, losing, questions.intake.bodies);
      if (!execution.disposable) workbench.refresh();
      // A run that met a limit would only meet it again.
      const mayHaveBeenMisled = workbench.version !== version && (reply.error?.code ?? "GUEST_ERROR") === "GUEST_ERROR";
      // No await lies between this check and the workbench taking the changes.
      if (!mayHaveBeenMisled || !conflicts(reply, workbench.since(version)))
        return conclude(vetted(), execution, questions);
      if (job.lasting) return conclude(failedReply(CELL_CONFLICT), execution, questions);
      if (++lostConflicts > MAX_CONFLICTS) {
        const message = "Other runs on this workbench kept changing the files that this one uses.";
        return conclude(failedReply({ code: "BUSY", message }), execution, questions);
      }
      endTurn ??= await takeTurn(workbench);
    }
  } finally {
    endTurn?.();
  }
}

/** Adds to the job what its last attempt stopped for. */
async function supply(
  { prompt }: Reply,
  job: Job,
  { stdin, signal }: Execution,
  questions: Questions,
): Promise<Failure | undefined> {
  if (prompt) {
    if (job.answers.some(({ action, resource }) => action === prompt.action && resource === prompt.resource)) {
      return forged("it asks what has been answered");
    }
    if (job.answers.length >= job.limits.hostCalls) {
      return { code: "QUOTA_EXCEEDED", message: overQuota(job.limits, "hostCalls", "The number of prompts") };
    }
    const { verdict } = await questions.consent.authorize(prompt.action, prompt.resource, questions.ended);
    addAnswer(job, prompt, verdict === "allow");
    return undefined;
  }
  if (job.stdin !== null || typeof stdin !== "function") return forged("it asks for the input that it has");
  try {
    job.stdin = await withinWait(job.limits.waitMs, signal, stdin);
    return undefined;
  } catch (error) {
    return { code: "TIMEOUT", message: `Standard input did not come: ${messageOf(error)}` };
  }
}

/** Puts a successful run on its workbench. A failed one leaves it as it was. */
function conclude(
  reply: Reply,
  { actor, workbench, approved, keep, browses, writesBlind }: Execution,
  questions: Questions,
): Outcome {
  const { changes, scratch } = reply;
  const reads = writesBlind ? [] : reply.reads;
  const { usage } = questions;
  const output = questions.transcript.end();
  const refusals = merged([...reply.refusals, ...questions.refusals]);
  const failed = (error: Failure): Outcome => ({
    ok: false,
    value: null,
    ...output,
    exitCode: reply.exitCode || 1,
    error,
    refusals,
    usage,
  });
  if (reply.error) return failed(reply.error);
  const parsed = reply.value === undefined ? { data: null } : parseData(reply.value);
  if ("fault" in parsed) return failed({ code: "QUOTA_EXCEEDED", message: `The run's value ${parsed.fault}.` });
  const { effects } = questions;
  const looks = browses && changes.length + scratch.length + effects.length === 0 ? [] : reply.looks;
  if (keep?.(parsed.data) ?? true) {
    workbench.addScratch(scratch, questions.intake);
    workbench.add({ actor, changes, reads, looks, effects, refusals, approved }, questions.intake.bodies);
  }
  return { ok: true, value: parsed.data, ...output, exitCode: 0, error: null, refusals, usage };
}

function merged(refusals: Refusal[]): Refusal[] {
  if (refusals.length === 0) return refusals;
  const folded = new Refusals();
  for (const refusal of refusals) folded.add(refusal);
  return folded.list();
}
