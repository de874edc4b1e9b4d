import { GUEST_ROOT } from "../../protocol/changes.ts";
import { crash, host } from "../kernel.ts";
import { run, runSource, runToExit, runTrap } from "./bash/execute.ts";
import { invoke } from "./bash/invoke.ts";
import { DEFAULT_PATH, runProgram } from "./bash/programs.ts";
import type { Parent, Session } from "./bash/shell.ts";
import { Task } from "./bash/task.ts";
import { Files, forWriting, fromText, Stream, toText, Unsupported } from "./system.ts";

interface Input {
  command: string;
  /** As at a terminal: both streams go to standard output, in order, and any status is an answer and not a failure. */
  asTerminal?: boolean;
}

const ENVIRONMENT = { HOME: "/tmp", LC_ALL: "C.UTF-8", PATH: DEFAULT_PATH, TMPDIR: "/tmp", TZ: "UTC" };

/** A refusal fails the run, so no redirection can hide it and no change that led up to it is kept. */
function abort(thrown: unknown): void {
  if (thrown instanceof Unsupported) host("run", "fail", toText(thrown.message).toWellFormed(), "");
  else crash(thrown);
}

/** Runs a command line in a shell that is only an interpreter: it starts no process, and is given no `fetch`. */
export default async function runShell({ command, asTerminal }: Input): Promise<{ status: number } | undefined> {
  const outputTo = (fd: 1 | 2): Stream => Stream.to((bytes) => host("run", "write", fd, forWriting(bytes)));
  const stdout = outputTo(1);
  const stderr = asTerminal ? stdout : outputTo(2);
  const background = new Set<Promise<unknown>>();
  const notes = new Set<string>();
  let lastPid = 100;
  const session: Session = {
    run,
    runSource,
    runToExit,
    runTrap,
    invoke,
    keep(work) {
      const kept: Promise<unknown> = work.then(() => background.delete(kept), abort);
      background.add(kept);
    },
    notify: (message, shownOn) => shownOn === stderr || notes.add(message),
    nextPid: () => ++lastPid,
  };
  const descriptors = new Map([
    [1, stdout],
    [2, stderr],
  ]);
  const parent: Parent = {
    session,
    task: new Task(),
    depth: 0,
    functions: new Map(),
    cwd: GUEST_ROOT,
    umask: 0o022,
    descriptors,
  };
  descriptors.set(0, new Files(parent).open("/dev/null"));

  const environment = new Map(Object.entries(ENVIRONMENT));
  const status = await runProgram(parent, ["bash", "-c", "--", fromText(command.toWellFormed())], environment).catch(
    abort,
  );
  for (const work of background) await work;
  for (const note of notes) stderr.write(`bash: ${note}\n`);
  if (asTerminal) return { status: status as number };
  if (status) host("run", "exit", status);
  return undefined;
}
