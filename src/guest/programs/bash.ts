import { GUEST_ROOT } from "../../protocol/changes.ts";
import { MAX_INHERITED } from "../../protocol/process-calls.ts";
import { crash, host } from "../kernel.ts";
import { isUtc } from "../node/shared/zone.ts";
import { abandonWaits, streamAt } from "./bash/descriptors.ts";
import { run, runSource, runToExit, runTrap } from "./bash/execute.ts";
import { invoke } from "./bash/invoke.ts";
import { runProgram } from "./bash/programs.ts";
import type { Parent, Session } from "./bash/shell.ts";
import { shareThread, Task } from "./bash/task.ts";
import { DEFAULT_PATH } from "./path.ts";
import {
  type Bytes,
  expectOtherProcesses,
  Files,
  fromText,
  type Stream,
  toText,
  Unsupported,
  WorkingDirectory,
} from "./system.ts";

interface Input {
  command: string;
  /** As at a terminal: both streams go to standard output, in order, and any status is an answer and not a failure. */
  asTerminal?: boolean;
}

const ENVIRONMENT = {
  HOME: "/tmp",
  LC_ALL: "C.UTF-8",
  PATH: `${DEFAULT_PATH}:${GUEST_ROOT}/node_modules/.bin`,
  TMPDIR: "/tmp",
};

/** A refusal ends the process, so no redirection can hide it. A run that fails so keeps no change that led up to it. */
function abort(thrown: unknown): void {
  if (thrown instanceof Unsupported) host("run", "fail", toText(thrown.message).toWellFormed(), "", 1);
  else crash(thrown);
}

/** Runs one program, and the background jobs that it starts. */
async function runSession(
  argv: Bytes[],
  env: Map<Bytes, Bytes>,
  descriptors: Map<number, Stream>,
  argv0?: Bytes,
): Promise<number> {
  const stderr = descriptors.get(2);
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
  const { cwd, umask } = host("run", "setting");
  const parent: Parent = {
    session,
    task: new Task(),
    depth: 0,
    functions: new Map(),
    cwd: new WorkingDirectory(fromText(cwd)),
    umask,
    descriptors,
  };
  if (!descriptors.has(0)) descriptors.set(0, new Files(parent).open("/dev/null"));
  const status = await runProgram(parent, argv, env, argv0).catch(abort);
  for (const work of background) await work;
  for (const note of notes) stderr?.write(`bash: ${note}\n`);
  abandonWaits();
  return status as number;
}

/** Runs a command line in a shell that is only an interpreter: it starts no real process. */
export default async function runShell({ command, asTerminal }: Input): Promise<{ status: number } | undefined> {
  const stdout = streamAt(1);
  const descriptors = new Map([
    [1, stdout],
    [2, asTerminal ? stdout : streamAt(2)],
  ]);
  // The commands' dates are in UTC without it, and `node` cannot leave the zone of its run.
  const env = new Map(Object.entries({ ...ENVIRONMENT, ...(isUtc() && { TZ: "UTC" }) }));
  const status = await runSession(["bash", "-c", "--", fromText(command.toWellFormed())], env, descriptors);
  if (asTerminal) return { status };
  if (status) host("run", "exit", status);
  return undefined;
}

/** Runs the command or script at `path` as a child process. */
export async function execute(path: string): Promise<void> {
  shareThread();
  expectOtherProcesses();
  const { argv, env } = host("run", "setting");
  const descriptors = new Map<number, Stream>();
  for (let fd = 0; fd < MAX_INHERITED; fd++) if (host("process", "kindOf", fd)) descriptors.set(fd, streamAt(fd));
  const bytesOf = (text: string): Bytes => fromText(text.toWellFormed());
  const variables = new Map(Object.entries(env).map(([name, value]) => [bytesOf(name), bytesOf(value)]));
  const [argv0, ...args] = argv.map(bytesOf);
  const status = await runSession([bytesOf(path), ...args], variables, descriptors, argv0);
  if (status) host("run", "exit", status);
}
