import type { Pipeline, Statement } from "unbash";
import { pipe, refuse, type Stream } from "../system.ts";
import { type Replaced, restore } from "./redirect.ts";
import type { Job, Shell } from "./shell.ts";
import { Task } from "./task.ts";

/** Runs the stages side by side, each in a subshell. */
export async function runStages(shell: Shell, { commands, operators }: Pipeline): Promise<number> {
  let input: Stream | undefined;
  const stages = commands.map(async (command, index) => {
    const stdin = input;
    const [reader, stdout] = index < operators.length ? pipe() : [];
    input = reader;
    if (stdout || !shell.options.has("lastpipe")) {
      const child = shell.fork();
      child.input = { node: command, isOwn: stdin !== undefined || (shell.input?.isOwn ?? false) };
      const stderr = operators[index] === "|&" ? stdout?.share() : undefined;
      return shell.runSubshell(command, { 0: stdin, 1: stdout, 2: stderr }, child);
    }
    const replaced: Replaced = [[0, shell.replace(0, stdin)]];
    return shell.session.run(shell, command).finally(() => restore(shell, replaced));
  });
  const statuses = await Promise.all(stages);
  shell.pipeStatus = statuses;
  return (shell.options.has("pipefail") ? statuses.findLast(Boolean) : statuses.at(-1)) ?? 0;
}

/** As in bash, a job reads /dev/null, unless it is a pipeline or the command around it was given an input. */
export function startJob(shell: Shell, { command }: Statement): number {
  const child = shell.fork();
  child.task = new Task(shell.task);
  const keepsInput = shell.input?.isOwn || (command.type === "Pipeline" && command.commands.length > 1);
  const done = shell.runSubshell(command, keepsInput ? {} : { 0: shell.files.open("/dev/null") }, child).finally(() => {
    job.isRunning = false;
  });
  const text = shell.source.text.slice(command.pos, command.end);
  const job: Job = { pid: child.pid, command: text, task: child.task, done, isRunning: true };
  shell.jobs.push(job);
  shell.lastJobPid = job.pid;
  shell.session.keep(done);
  return 0;
}

/** The shell has no measure of processor time, so it reports only the time that passed. */
export function describeTime(shell: Shell, elapsedMs: number, isPosix: boolean): string {
  const format = isPosix ? "real %2R" : (shell.variables.get("TIMEFORMAT") ?? "\nreal\t%3lR");
  const text = format.replace(/%(\d?)(l?)(.)/gs, (field, digits: string, isLong: string, letter: string) => {
    if (letter === "%") return letter;
    if (letter !== "R") refuse(`TIMEFORMAT: the field ${field}`, "It has only %R.");
    const seconds = ((isLong ? elapsedMs % 60_000 : elapsedMs) / 1000).toFixed(Math.min(Number(digits || 3), 3));
    return isLong ? `${Math.floor(elapsedMs / 60_000)}m${seconds}s` : seconds;
  });
  return text && `${text}\n`;
}
