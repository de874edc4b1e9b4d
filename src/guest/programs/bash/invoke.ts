import { GUEST_OWNER } from "../../../protocol/file-calls.ts";
import { DEFAULT_PATH } from "../path.ts";
import { type Bytes, cannotRun, Failure, type Process } from "../system.ts";
import { assignList } from "./assign.ts";
import { runInput, runSource, runToExit } from "./execute.ts";
import { applyOptions } from "./options.ts";
import { type Parent, Shell } from "./shell.ts";

/** The release of bash whose behaviour this shell has. */
const VERSION = ["5", "2", "15", "1", "release", "x86_64-pc-linux-gnu"];

const STARTING_VALUES = {
  BASH: "/usr/bin/bash",
  BASH_VERSION: `${VERSION.slice(0, 3).join(".")}(1)-release`,
  EUID: `${GUEST_OWNER}`,
  HOSTNAME: "sandbox",
  HOSTTYPE: "x86_64",
  IFS: " \t\n",
  OPTIND: "1",
  OSTYPE: "linux-gnu",
  PPID: "1",
  PS4: "+ ",
  UID: `${GUEST_OWNER}`,
};

const VERSION_LINE = `safeworld's shell, which follows GNU bash, version ${STARTING_VALUES.BASH_VERSION}`;

/** The program `bash`: a new shell that runs a string, a file or its standard input. */
export function invoke(process: Process, parent: Parent, argv0: Bytes): Promise<number> {
  const shell = new Shell({
    ...parent,
    functions: new Map([...parent.functions].filter(([, { isExported }]) => isExported)),
  });
  inherit(shell, process.env);
  return runToExit(shell, async () => {
    if (process.args[0] === "--version") return shell.print(`${VERSION_LINE}\n`);
    const args = process.args.filter((arg, index) => index > 1 || !["--login", "--noprofile", "--norc"].includes(arg));
    const { rest, met } = applyOptions(shell, process.name, args, "cls");
    if (rest[0] === "--" || rest[0] === "-") rest.shift();
    const isCommandString = met.includes("c");
    shell.mode = { isSh: process.name !== "bash", isCommandString, pid: shell.pid };
    if (shell.mode.isSh) shell.options.delete("braceexpand");
    const first = met.includes("s") && !isCommandString ? undefined : rest.shift();
    shell.name = (isCommandString ? rest.shift() : first) ?? argv0;
    shell.positional = rest;
    const isInput = first === undefined || (first === "/dev/stdin" && process.stdin.channel.kind === "pipe");
    try {
      // Dash reads ahead, so the commands of its script find their input empty.
      if (isInput && !isCommandString && !shell.mode.isSh) return await runInput(shell);
      const text = isCommandString ? first : await readScript(process, first);
      if (text === undefined) throw new Failure("-c: option requires an argument", 2);
      shell.source = { text, name: shell.name, firstLine: 1 };
    } catch (thrown) {
      if (!(thrown instanceof Failure)) throw thrown;
      process.warn(thrown.message);
      return thrown.status;
    }
    return runSource(shell, shell.source, isCommandString ? "-c" : undefined);
  });
}

function readScript({ stdin, files }: Process, path: Bytes | undefined): Promise<Bytes> {
  return (path === undefined ? stdin.readAll() : files.read(path)).catch((thrown) => cannotRun(`${path}`, thrown));
}

function inherit(shell: Shell, env: ReadonlyMap<Bytes, Bytes>): void {
  const { variables, files } = shell;
  const pwd = env.get("PWD");
  const { path } = shell.cwd;
  shell.pwd = pwd && pwd !== path && files.isDirectory(pwd) && files.realpath(pwd) === path ? pwd : path;
  const own = { PWD: shell.pwd, SHLVL: `${(Number(env.get("SHLVL")) || 0) + 1}` };
  for (const [name, value] of [...env, ...Object.entries(own)])
    Object.assign(variables.own(name), { value, flags: "x" });
  for (const [name, value] of Object.entries(STARTING_VALUES)) variables.set(name, value);
  if (!env.has("SHELL")) variables.set("SHELL", "/bin/bash");
  if (!env.has("PATH")) variables.set("PATH", DEFAULT_PATH);
  assignList(shell, "BASH_VERSINFO", VERSION);
}
