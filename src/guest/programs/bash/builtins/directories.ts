import { DIRECTORY } from "../../../../protocol/file-calls.ts";
import { isWithin } from "../../../../util/paths.ts";
import { type Bytes, Failure, insist, refuse, SystemError, WorkingDirectory } from "../../system.ts";
import type { Shell } from "../shell.ts";
import { type Builtin, type Call, optionsOf } from "./builtin.ts";

const PHYSICAL = { logical: "-L", physical: "-P" };

/** Resolves `..` against the path as it was written, not against where its links lead. Nothing, if that is no folder. */
function logicalPath({ pwd, cwd, files }: Shell, path: Bytes): Bytes | undefined {
  const names = path.startsWith("/") ? [] : pwd.split("/").filter(Boolean);
  for (const name of path.split("/")) {
    if (name === "..") {
      // What it leaves must exist, unless it was removed with the shell in it.
      const folder = ["", ...names, ""].join("/");
      if (!(cwd.isRemoved && `${pwd}/`.startsWith(folder)) && !files.isDirectory(folder)) return undefined;
      names.pop();
    } else if (name !== "" && name !== ".") names.push(name);
  }
  const target = `/${names.join("/")}`;
  return files.isDirectory(target) ? target : undefined;
}

function changeTo(shell: Shell, path: Bytes, isPhysical = false): void {
  const { files, variables } = shell;
  insist(path, () => {
    const logical = isPhysical ? undefined : logicalPath(shell, path);
    if (logical === undefined && files.stat(path).type !== DIRECTORY) throw new SystemError("ENOTDIR");
    const real = files.realpath(logical ?? path);
    shell.cwd = new WorkingDirectory(real);
    variables.set("OLDPWD", shell.pwd);
    shell.pwd = logical ?? real;
    variables.set("PWD", shell.pwd);
  });
}

function printStack(shell: Shell, separator = " ", keepsHome = false): number | Promise<number> {
  const home = keepsHome ? undefined : shell.variables.get("HOME");
  const shorten = (path: Bytes): Bytes => (home && isWithin(path, home) ? `~${path.slice(home.length)}` : path);
  return shell.print(`${[shell.pwd, ...shell.directories].map(shorten).join(separator)}\n`);
}

function stackOperand(call: Call): Bytes | undefined {
  const [operand] = optionsOf(call, {}).operands;
  return operand && /^\+\d+$/.test(operand) ? refuse(`${call.name}: the operand ${operand}`) : operand;
}

export const DIRECTORIES: Record<string, Builtin> = {
  cd(shell, call) {
    const { given, operands } = optionsOf(call, PHYSICAL);
    const [operand] = operands;
    if (operands.length > 1) throw new Failure("too many arguments");
    if (shell.variables.get("CDPATH")) refuse("cd: CDPATH");
    const variable = operand === undefined ? "HOME" : operand === "-" ? "OLDPWD" : undefined;
    const path = variable ? shell.variables.get(variable) : operand;
    if (path === undefined) throw new Failure(`${variable} not set`);
    changeTo(shell, path, given.at(-1)?.[0] === "physical");
    return operand === "-" ? shell.print(`${shell.pwd}\n`) : 0;
  },

  pwd(shell, call) {
    const { given } = optionsOf(call, PHYSICAL);
    return shell.print(`${given.at(-1)?.[0] === "physical" ? shell.cwd.path : shell.pwd}\n`);
  },

  pushd(shell, call) {
    const operand = stackOperand(call);
    const { pwd, directories } = shell;
    const target = operand ?? directories[0];
    if (target === undefined) throw new Failure("no other directory");
    changeTo(shell, target);
    shell.directories = [pwd, ...directories.slice(operand === undefined ? 1 : 0)];
    return printStack(shell);
  },

  popd(shell, call) {
    if (stackOperand(call) !== undefined) throw new Failure(`${call.args[0]}: invalid argument`, 2);
    const [top, ...rest] = shell.directories;
    if (top === undefined) throw new Failure("directory stack empty");
    changeTo(shell, top);
    shell.directories = rest;
    return printStack(shell);
  },

  dirs(shell, call) {
    const { options, operands } = optionsOf(call, { clear: "-c", long: "-l", lines: "-p" });
    if (operands.length > 0) refuse("dirs: an operand");
    if (!options.clear) return printStack(shell, options.lines ? "\n" : " ", options.long);
    shell.directories = [];
    return 0;
  },
};
