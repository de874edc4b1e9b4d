import { FILE } from "../../../../protocol/file-calls.ts";
import { type Bytes, Exit, Failure, joinPath, systemError } from "../../system.ts";
import { evaluate } from "../arithmetic.ts";
import { orStatus1, untilReturn } from "../compound.ts";
import { LoopJump, Return } from "../control.ts";
import { expandArithmetic } from "../expand/words.ts";
import { runExternal } from "../external.ts";
import type { Shell } from "../shell.ts";
import { lineAt } from "../syntax.ts";
import { type Builtin, type Call, numberOf, optionsOf } from "./builtin.ts";

function statusFrom(shell: Shell, { name, args: [given] }: Call): number {
  if (given === undefined) return shell.status;
  if (/^\s*[-+]?\d+\s*$/.test(given)) return Number(BigInt.asUintN(8, BigInt(given)));
  shell.warn(`${name}: ${given}: numeric argument required`);
  return 2;
}

function jump(shell: Shell, { name, args: [given = "1"] }: Call): number {
  const levels = numberOf(given);
  if (levels < 1) throw new Failure(`${given}: loop count out of range`);
  if (shell.loops === 0) throw new Failure("only meaningful in a `for', `while', or `until' loop", 0);
  throw new LoopJump(name === "continue", Math.min(levels, shell.loops));
}

async function source(shell: Shell, { args: [name, ...args] }: Call): Promise<number> {
  if (name === undefined) throw new Failure("filename argument required", 2);
  const folders = name.includes("/") ? [] : (shell.variables.get("PATH") ?? "").split(":");
  const path =
    folders.map((folder) => joinPath(folder || ".", name)).find((each) => shell.files.find(each)?.type === FILE) ??
    name;
  let text: Bytes;
  try {
    text = await shell.files.read(path);
  } catch (thrown) {
    shell.warn(`${name}: ${systemError(thrown).message}`);
    return 1;
  }
  const { positional, calls, depth, source: caller, node } = shell;
  shell.descend();
  shell.calls = [{ name: "source", file: path, line: () => lineAt(caller, node.pos) }, ...calls];
  if (args.length > 0) shell.positional = args;
  try {
    return await untilReturn(shell, shell.session.runSource(shell, { text, name: path, firstLine: 1 }));
  } finally {
    Object.assign(shell, { calls, depth }, shell.positional === args && { positional });
  }
}

export const FLOW: Record<string, Builtin> = {
  ":": () => 0,
  true: () => 0,
  false: () => 1,
  break: jump,
  continue: jump,
  source,
  ".": source,

  exit(shell, call) {
    throw new Exit(statusFrom(shell, call));
  },

  return(shell, call) {
    if (shell.calls.length === 0) throw new Failure("can only `return' from a function or sourced script", 2);
    throw new Return(statusFrom(shell, call));
  },

  async eval(shell, { args }) {
    const text = args.slice(args[0] === "--" ? 1 : 0).join(" ");
    shell.descend();
    shell.traceDepth++;
    try {
      return await shell.session.runSource(shell, { text, name: shell.source.name, firstLine: shell.line }, "eval");
    } finally {
      shell.depth--;
      shell.traceDepth--;
    }
  },

  async exec(shell, call) {
    const [name, ...args] = optionsOf(call, {}).operands;
    if (name === undefined) return 0;
    shell.traps.clear();
    throw new Exit(await runExternal(shell, { name, args }));
  },

  let: (shell, { args }) =>
    orStatus1(shell, "let", async () => {
      if (args.length === 0) throw new Failure("expression expected");
      let last = 0n;
      for (const arg of args) last = evaluate(shell, arg.includes("[") ? await expandArithmetic(shell, arg) : arg);
      return Number(last === 0n);
    }),
};
