import fs from "node:fs";
import path from "node:path";
import type { Command } from "commander";
import type { AgentOptions, CommitResult, RunOptions, RunResult, Runtime } from "../../index.ts";
import { misuse } from "../../protocol/errors.ts";
import { decodeText } from "../../util/text.ts";
import { namedValues, scopeOption, wholeNumber } from "../arguments.ts";
import { commitWithProgress, sayCommitted } from "../committing.ts";
import { LiveOutput } from "../live-output.ts";
import { EXIT, followUp, report, say, sayFailure, wantsJson } from "../output.ts";
import { planLines } from "../plan-view.ts";
import { sayRun } from "../run-view.ts";
import { outlastReader, withRuntime } from "../session.ts";
import { betweenQuestions, clearProgress, withProgress } from "../terminal.ts";

interface Flags extends Pick<RunOptions, "task" | "input" | "env">, Pick<AgentOptions, "scope" | "maxOutputTokens"> {
  timeout?: number;
  memory?: number;
  model?: string;
  as?: string;
  commit?: boolean;
}

type Subject = Pick<RunOptions, "code" | "file" | "agent" | "stdin">;

export function register(program: Command): void {
  program
    .command("run")
    .description("run a script, an agent or a workflow, and show its plan")
    .usage("[options] <file> [-- args...]")
    .argument("<file>", "a script, - for standard input, a .pia, .md or .yon file, or an agent's name")
    .argument("[args...]", "the script's own arguments, after --")
    .option("--timeout <ms>", "how long it may run (default for a script: 10000)", wholeNumber)
    .option(
      "--memory <mb>",
      "how much memory it may use (default: 256, and 1024 for an agent's tool call)",
      wholeNumber,
    )
    .option("--input <name=value>", "an input to a workflow or to a script's default export; repeatable", namedValues)
    .option("--env <name=value>", "a variable in process.env, which is otherwise empty; repeatable", namedValues)
    .option("--task <text>", "what a Markdown agent is asked to do")
    .option("--model <provider/id>", "the model to use, which is thereby granted")
    .option("--max-output-tokens <n>", "the most that a Markdown agent's model may write in one step", wholeNumber)
    .addOption(scopeOption())
    .option("--as <actor>", "who it is, to the policy (default for a script: script)")
    .option("--commit", "commit without review, unless the run met a refusal or anything needs a person")
    .action(async (name: string, args: string[], flags: Flags, command: Command) => {
      const subject = await subjectOf(name, args);
      await withRuntime(command, (runtime, signal) => run(runtime, name, { ...subject, args, signal }, flags), {
        warm: true,
      });
    });
}

async function subjectOf(name: string, args: string[]): Promise<Subject> {
  if (name === "-") return { code: decodeText(await readStdin()) };
  const isAgentName = !/[./\\]/.test(name) && !fs.statSync(name, { throwIfNoEntry: false })?.isFile();
  if ((isAgentName || /\.md$/i.test(name)) && args.length > 0) {
    misuse(`${name} takes no arguments. Give it a task with --task "TEXT".`);
  }
  if (isAgentName) return { agent: name };
  return { file: path.resolve(name), stdin: /\.(?:md|pia|yon)$/i.test(name) ? undefined : readStdin };
}

let stdin: Promise<Buffer> | undefined;

function readStdin(): Promise<Buffer> {
  stdin ??= process.stdin.toArray().then(Buffer.concat);
  return stdin;
}

/** What only a Markdown agent takes. */
async function agentOptions(
  name: string,
  { agent }: Subject,
  { task, scope, timeout, maxOutputTokens }: Flags,
): Promise<(AgentOptions & Pick<RunOptions, "task">) | undefined> {
  if (agent === undefined && !/\.md$/i.test(name)) {
    if ((task ?? scope ?? maxOutputTokens) === undefined) return undefined;
    misuse(`--task, --scope and --max-output-tokens are for Markdown agents. ${name} is not one.`);
  }
  const onEvent = wantsJson ? undefined : (await import("../agent-view.ts")).agentView(sayAsItHappens);
  return { task, scope, maxOutputTokens, namedByPerson: true, deadlineMs: timeout, onEvent };
}

async function run(runtime: Runtime, name: string, subject: RunOptions, flags: Flags): Promise<void> {
  const { timeout: timeoutMs, memory: memoryMb, model, input, env, as: actor } = flags;
  if (input && (subject.agent !== undefined || /\.(?:md|pia)$/i.test(name))) {
    misuse(`--input is for scripts and workflows, and ${name} is an agent.`);
  }
  const forAgent = await agentOptions(name, subject, flags);
  const options = { ...subject, ...forAgent, model, input, env, actor, limits: { timeoutMs, memoryMb } };
  // The steps of an agent or a workflow print in their own order, once all are done.
  const live = wantsJson || /\.(?:pia|yon)$/i.test(name) ? undefined : new LiveOutput();
  if (!forAgent) outlastReader();
  const result = await withProgress(`Running ${name}`, () => runtime.run({ ...options, onOutput: live?.onOutput }));
  // A pipe that is still open would keep this process alive.
  if (stdin) process.stdin.destroy();

  // An agent's events, or a tick's summary, have told its value already.
  sayRun(forAgent || /\.pia$/i.test(name) ? { ...result, value: undefined } : result, live);
  if (result.plan && !wantsJson) say(["", ...planLines(await runtime.show(result.plan.id), { brief: true })]);
  const isInterrupted = subject.signal?.aborted && !result.ok;
  const commit = flags.commit && result.ok ? await commitUnattended(runtime, result) : undefined;
  if (result.plan && !commit?.ok) say(["", ...nextSteps(result.plan.id)]);

  const document = { ...result, value: result.value ?? null, commit };
  if (commit?.ok === false) report({ ...document, ok: false, error: commit.error }, undefined, EXIT.refused);
  else report(document, undefined, isInterrupted ? EXIT.interrupted : result.ok ? EXIT.done : EXIT.failed);
}

function sayAsItHappens(text: string): void {
  betweenQuestions(() => {
    clearProgress();
    process.stdout.write(text);
  });
}

function nextSteps(plan: string): string[] {
  return [
    "Nothing has changed yet.",
    `  Read it:   ${followUp(`show ${plan}`)}`,
    `  Apply it:  ${followUp(`commit ${plan}`)}`,
  ];
}

async function commitUnattended(runtime: Runtime, { plan, refusals }: RunResult): Promise<CommitResult | undefined> {
  if (plan) {
    const approve = (): never => {
      throw new Error("--commit asks nobody");
    };
    return sayCommitted(plan.id, await commitWithProgress(runtime, plan.id, { approve }));
  }
  if (refusals.length === 0) return undefined;
  const error = { code: "REFUSED_BY_GATE", message: "The run met a refusal, and left nothing to commit." } as const;
  sayFailure(error);
  return { ok: false, committed: 0, skipped: 0, error };
}
