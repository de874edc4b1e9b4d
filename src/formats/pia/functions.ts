import * as z from "zod";
import { resolveLimits } from "../../host/limits.ts";
import type { Limits } from "../../protocol/limits.ts";
import type { SkillJob, SkillReply } from "../../protocol/skill-calls.ts";
import type { Task } from "../../run/task.ts";
import type { Caller, Execution, Outcome } from "../../run/types.ts";
import type { AgentModule } from "./module.ts";
import { WORD } from "./validator.ts";

const Reply = z.object({
  facts: z.array(z.tuple([WORD, WORD, WORD])).optional(),
  answer: z.string().optional(),
  functions: z.array(z.string()).optional(),
});

const ENDED_EARLY = { code: "GUEST_ERROR", message: "The run ended before the function had returned." } as const;

export interface FunctionRun
  extends Omit<Execution, keyof Caller | "workbench" | "program" | "input" | "mounts" | "keep"> {
  module: AgentModule;
  job: Omit<SkillJob, "path" | "source">;
  /** Decides whether the run's changes join the workbench. Without it, they do not. */
  keep?(reply: SkillReply): boolean;
}

/** There is a `reply` exactly when the run went well. */
export type FunctionOutcome = Outcome & { reply?: SkillReply };

/** One run of an agent's functions in an isolate. */
export async function runFunctions(task: Pick<Task, "execute">, run: FunctionRun): Promise<FunctionOutcome> {
  const { module, job, keep, ...execution } = run;
  let reply: SkillReply | undefined;
  const outcome = await task.execute({
    ...execution,
    program: { kind: "shipped", name: "skill" },
    input: { ...job, path: module.path, source: module.source } satisfies SkillJob,
    code: module.source,
    mounts: module.mounts,
    keep(untrustedReply) {
      reply = Reply.safeParse(untrustedReply).data;
      return reply !== undefined && keep?.(reply) === true;
    },
  });
  return outcome.ok && !reply ? { ...outcome, ok: false, exitCode: 1, error: ENDED_EARLY } : { ...outcome, reply };
}

/** A file only narrows what the host grants. */
export function narrowed(chosen: Partial<Limits>, own: Partial<Limits>): Limits {
  const granted = resolveLimits(chosen);
  const lower = Object.entries(own).filter(([name, limit]) => limit < granted[name as keyof Limits]);
  return resolveLimits(chosen, Object.fromEntries(lower));
}
