import { DIRECTORY } from "../../../../protocol/file-calls.ts";
import { type Bytes, Failure, insist, refuse, SystemError } from "../../system.ts";
import type { Shell } from "../shell.ts";
import { type Builtin, type Call, optionsOf } from "./builtin.ts";

const PHYSICAL = { logical: "-L", physical: "-P" };

/** Resolves `..` against the path as it was written, not against where its links lead. */
function logicalPath({ pwd, files }: Shell, path: Bytes): Bytes {
  const names = path.startsWith("/") ? [] : pwd.split("/").filter(Boolean);
  for (const name of path.split("/")) {
    if (name === "..") {
      // What it leaves must exist, unless the shell was in it already.
      const folder = ["", ...names, ""].join("/");
      if (!`${pwd}/`.startsWith(folder)) files.stat(folder);
      names.pop();
    } else if (name !== "" && name !== ".") names.push(name);
  }
  return `/${names.join("/")}`;
}

function changeTo(shell: Shell, path: Bytes, isPhysical = false): void {
  const { files, variables } = shell;
  insist(path, () => {
    const target = isPhysical ? path : logicalPath(shell, path);
    if (files.stat(target).type !== DIRECTORY) throw new SystemError("ENOTDIR");
    shell.cwd = files.realpath(target);
    variables.set("OLDPWD", shell.pwd);
    shell.pwd = isPhysical ? shell.cwd : target;
    variables.set("PWD", shell.pwd);
  });
}

function printStack(shell: Shell, separator = " ", keepsHome = false): number | Promise<number> {
  const home = keepsHome ? undefined : shell.variables.get("HOME");
  const shorten = (path: Bytes): Bytes =>
    home && `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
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
    return shell.print(`${given.at(-1)?.[0] === "physical" ? shell.cwd : shell.pwd}\n`);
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
