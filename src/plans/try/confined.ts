import { spawn } from "node:child_process";
import { addAbortListener, once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import type { Readable, Writable } from "node:stream";
import { GUEST_ROOT } from "../../protocol/changes.ts";
import { ABORTED, type Failure, messageOf, statusOf } from "../../protocol/errors.ts";
import { MB } from "../../protocol/limits.ts";
import { commandFilter } from "../../sandbox/host/seccomp.ts";
import { printableLine } from "../../util/printable.ts";
import type { Trial, TryOptions } from "./types.ts";

const LIMITS = { keptOutputBytes: MB, tmpBytes: 2048 * MB };
const HOME = "/tmp/home";
const [STARTED_FD, FILTER_FD] = [3, 4];
/** Removes the layer's covers, which come on standard input. Once it has said so, any status is the command's own. */
const PRELUDE = `PATH=/usr/bin:/bin xargs -0 rm -f -- && echo >&${STARTED_FD} && exec "$@" ${STARTED_FD}>&- </dev/null`;
const NEEDS_BUBBLEWRAP =
  "Trying a plan needs Linux, and bubblewrap 0.11 or later with overlays. No command runs unconfined.";

export interface ConfinedCommand extends Pick<TryOptions, "signal" | "onOutput"> {
  bubblewrap: string;
  /** A private folder for this command's files. */
  folder: string;
  /** The folders of the overlay, the lowest first. */
  layers: string[];
  covers: Buffer[];
  /** Arguments that show the machine's programs. */
  view: string[];
  command: readonly string[];
  timeoutMs: number;
}

/** Runs a command with no network and no rights, on an overlay whose writes vanish with it. */
export async function runConfined(confined: ConfinedCommand): Promise<Trial> {
  const { bubblewrap, covers, command, timeoutMs, signal, onOutput } = confined;
  if (signal?.aborted) return notRun(ABORTED);
  const filter = commandFilter();
  const args = [...jailArguments(confined), ...(filter ? ["--seccomp", `${FILTER_FD}`] : [])];
  const child = spawn(bubblewrap, [...args, "--", "/bin/sh", "-c", PRELUDE, "sh", ...command], {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["pipe", "pipe", "pipe", "pipe", filter ? "pipe" : "ignore"],
  });
  // A bubblewrap that fails reads neither, and says why itself.
  const send = (to: Writable | null, bytes?: Buffer): unknown => to?.on("error", () => {}).end(bytes);
  send(child.stdin, Buffer.concat(covers.flatMap((cover) => [cover, Buffer.alloc(1)])));
  send(child.stdio[FILTER_FD] as Writable | null, filter);

  let hasStarted = false;
  let stopped: Failure | undefined;
  (child.stdio[STARTED_FD] as Readable).on("data", () => {
    hasStarted = true;
  });
  const stop = (why: Failure): void => {
    stopped ??= why;
    // Its group has the first process of the namespace, whose end is the end of all the others.
    if (child.pid && child.exitCode === null && child.signalCode === null) process.kill(-child.pid, "SIGKILL");
  };
  const [stdout, stderr] = (["stdout", "stderr"] as const).map((stream) =>
    tailOf(child[stream] as Readable, (bytes) => {
      try {
        onOutput?.({ stream, bytes });
      } catch (error) {
        stop({ code: "ABORTED", message: `onOutput threw: ${messageOf(error)}` });
      }
    }),
  ) as [() => string, () => string];
  const message = `The command was stopped after ${timeoutMs} ms.`;
  const timer = setTimeout(() => stop({ code: "TIMEOUT", message }), timeoutMs);
  using _listener = signal && addAbortListener(signal, () => stop(ABORTED));
  try {
    const [exitCode] = (await once(child, "close")) as [number | null];
    const output = { stdout: stdout(), stderr: stderr() };
    if (stopped) return { ...notRun(stopped), ...output };
    if (!hasStarted) return unavailable(output.stderr);
    const failure: Failure = { code: "GUEST_ERROR", message: `The command ended with status ${exitCode}.` };
    return { ...statusOf(exitCode === 0 ? null : failure), exitCode, ...output };
  } catch (error) {
    return unavailable(messageOf(error));
  } finally {
    clearTimeout(timer);
  }
}

export function notRun(error: Failure): Trial {
  return { ok: false, error, exitCode: null, stdout: "", stderr: "" };
}

export function unavailable(cause: string): Trial {
  return notRun({ code: "SANDBOX_UNAVAILABLE", message: `${NEEDS_BUBBLEWRAP} (${printableLine(cause.trim())})` });
}

function jailArguments({ folder, layers, view }: ConfinedCommand): string[] {
  const [uid, gid] = [process.getuid?.(), process.getgid?.()];
  const settings = {
    hosts: "127.0.0.1 localhost safeworld\n::1 localhost\n",
    passwd: `user:x:${uid}:${gid}::${HOME}:/bin/sh\n`,
    group: `user:x:${gid}:\n`,
  };
  for (const [name, text] of Object.entries(settings)) fs.writeFileSync(path.join(folder, name), text);
  const variables = { HOME, LANG: "C.UTF-8", CI: "true", NO_COLOR: "1" };
  return [
    ...["--unshare-all", "--unshare-user", "--disable-userns", "--hostname", "safeworld", "--die-with-parent"],
    ...["--cap-drop", "ALL", "--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"],
    ...["--size", `${LIMITS.tmpBytes}`, "--tmpfs", "/tmp", "--dir", HOME],
    ...view,
    ...Object.keys(settings).flatMap((name) => ["--ro-bind", path.join(folder, name), `/etc/${name}`]),
    ...layers.flatMap((layer) => ["--overlay-src", layer]),
    ...["--tmp-overlay", GUEST_ROOT, "--chdir", GUEST_ROOT, "--remount-ro", "/"],
    ...Object.entries(variables).flatMap((variable) => ["--setenv", ...variable]),
  ];
}

/** Gives a way to get the end of what has come. */
function tailOf(stream: Readable, onChunk: (bytes: Buffer) => void): () => string {
  let chunks: Buffer[] = [];
  let size = 0;
  const tail = (): Buffer => Buffer.concat(chunks).subarray(-LIMITS.keptOutputBytes);
  stream.on("data", (bytes: Buffer) => {
    onChunk(bytes);
    chunks.push(bytes);
    size += bytes.length;
    if (size > 2 * LIMITS.keptOutputBytes) [chunks, size] = [[tail()], LIMITS.keptOutputBytes];
  });
  return () => tail().toString();
}
