import { type ChildProcess, spawn } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import type { Socket } from "node:net";
import os from "node:os";
import path from "node:path";
import { MB } from "../../protocol/limits.ts";
import { packageFile } from "../../util/package.ts";
import { type ProcessSetting, SIZE_FILE, V8_FLAGS } from "../process/setting.ts";
import type { View } from "../types.ts";
import type { Region } from "./region.ts";
import { seccompFilter } from "./seccomp.ts";

/** How a sandbox process is confined: everything that stands between an escaped guest and the machine. */

export interface Launch extends Region, View {
  threads: number;
  boundMb: number;
  /** The path of `bwrap`, to run under it. */
  bubblewrap: string | undefined;
}

const SECCOMP_FD = 4;
const LEAST_DEFAULT_MB = 512;
const SYSTEM_LIBRARIES = ["/usr/lib", "/usr/lib64", "/lib", "/lib64", "/etc/ld.so.cache"];
const NO_CORE_DUMPS = ["/bin/sh", "-c", 'ulimit -c 0 && exec "$@"', "sh"];
// The shell and bubblewrap each set variables of their own.
const EMPTY_ENVIRONMENT = ["/usr/bin/env", "-i"];

/** More threads than cores, so that guests that spin slow the others down but do not stop them. */
export function defaultThreads(): number {
  return Math.min(os.availableParallelism() + 2, 16);
}

/** Half of the machine's memory, or of its cgroup's. */
export function defaultBoundMb(): number {
  const bytes = Math.min(os.totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  return Math.max(LEAST_DEFAULT_MB, Math.floor(bytes / 2 / MB));
}

/** Only an absolute entry of PATH counts: a relative one could name a file in the workspace. */
export function findBubblewrap(): string | undefined {
  if (process.platform !== "linux") return undefined;
  return (process.env.PATH ?? "")
    .split(path.delimiter)
    .map((folder) => path.join(folder, "bwrap"))
    .find((file) => path.isAbsolute(file) && fs.existsSync(file));
}

export function launch({ root, folders, threads, boundMb, bubblewrap, timeZone, locale }: Launch): ChildProcess {
  const { entries, files } = dependencies();
  const readable = [packageFile("dist"), ...files, ...folders, ...(root === undefined ? [] : [root])];
  const setting: ProcessSetting = { root, threads, boundMb, timeZone, ...entries };
  const node = [
    process.execPath,
    "--no-node-snapshot",
    "--no-warnings",
    ...V8_FLAGS,
    "--disable-sigusr1",
    "--permission",
    "--allow-addons",
    "--allow-worker",
    // After Node 24, the wire to the host counts as network.
    ...(process.allowedNodeEnvironmentFlags.has("--allow-net") ? ["--allow-net"] : []),
    ...grants([...readable, SIZE_FILE]).map((file) => `--allow-fs-read=${file}`),
    packageFile("dist/sandbox/process.cjs"),
    JSON.stringify(setting),
  ];
  const filter = bubblewrap ? seccompFilter() : undefined;
  const jail = bubblewrap
    ? [bubblewrap, ...jailArguments(readable), ...(filter ? ["--seccomp", `${SECCOMP_FD}`] : [])]
    : [];
  // ICU reads the locale as the process starts.
  const environment = [...EMPTY_ENVIRONMENT, ...(locale === undefined ? [] : [`LC_ALL=${locale}`])];
  const [command, ...args] = [...NO_CORE_DUMPS, ...jail, ...environment, ...node];
  // A group of its own, so that Ctrl-C reaches only the host, and one kill reaches all of it.
  const child = spawn(command as string, args, {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["ignore", "ignore", "pipe", "pipe", filter ? "pipe" : "ignore"],
  });
  if (filter) {
    // Bubblewrap reads to the end, and end() would wait for the host's event loop. So small a write is done at once.
    const pipe = child.stdio?.[SECCOMP_FD] as Socket | undefined;
    pipe?.on("error", () => {}).write(filter);
    pipe?.destroy();
  }
  return child;
}

/**
 * Node 26 forgets the grant on a folder itself once another starts with the same characters, as ours do when we are
 * installed in the workspace. So those inside it are left out, and a neighbour such as `app-tools` shares one with `app`.
 */
function grants(readable: string[]): string[] {
  const files = [...new Set(readable)];
  const shortest = files.filter((file) => !files.some((other) => other !== file && file.startsWith(other)));
  return shortest.map((file) => {
    const longer = files.filter((other) => other !== file && other.startsWith(file));
    return longer.every((other) => other.startsWith(path.join(file, path.sep))) ? file : `${file}*`;
  });
}

function jailArguments(readable: string[]): string[] {
  const runtime = [process.execPath, path.join(process.execPath, "../../lib"), ...SYSTEM_LIBRARIES, "/usr/bin/env"];
  return [
    ...["--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--proc", "/proc"],
    ...[...runtime, ...readable].flatMap((file) => ["--ro-bind-try", file, file]),
    ...timeZoneArguments(),
    ...["--remount-ro", "/proc", "--remount-ro", "/"],
  ];
}

/** ICU reads the zone's name from where this link leads. */
function timeZoneArguments(): string[] {
  if (!fs.existsSync("/etc/localtime")) return [];
  const zone = fs.realpathSync("/etc/localtime");
  return ["--ro-bind", zone, zone, ...(zone === "/etc/localtime" ? [] : ["--symlink", zone, "/etc/localtime"])];
}

/**
 * The packages that the process loads, by their real paths. The host resolves them, because the links by which a
 * package manager leads there are not in the process's view.
 */
function dependencies(): { entries: Pick<ProcessSetting, "addon" | "pyodide">; files: string[] } {
  const ours = createRequire(packageFile("package.json"));
  const isolatedVm = ours.resolve("isolated-vm");
  const addon: string = createRequire(isolatedVm)("node-gyp-build").path(path.dirname(isolatedVm));
  const pyodide = findPyodide(ours);
  const files = [addon, ...Object.values(pyodide ?? {})];
  return { entries: { addon, pyodide }, files };
}

function findPyodide(ours: NodeJS.Require): ProcessSetting["pyodide"] {
  try {
    const manifest = ours.resolve("pyodide/package.json");
    return { pyodide: path.dirname(manifest), ws: path.dirname(createRequire(manifest).resolve("ws/package.json")) };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "MODULE_NOT_FOUND") return undefined;
    throw error;
  }
}
