import type { Assignment, Command, Word } from "unbash";
import type { Bytes } from "../system.ts";
import { assign, type Expanded, expandAssignment } from "./assign.ts";
import { type Call, runBuiltin } from "./builtins/builtin.ts";
import { BUILTINS } from "./builtins/index.ts";
import { untilReturn } from "./compound.ts";
import { expandFields, simpleFields } from "./expand/words.ts";
import { runExternal } from "./external.ts";
import { type Replaced, redirect, restore } from "./redirect.ts";
import type { Shell, ShellFunction } from "./shell.ts";
import { lineAt } from "./syntax.ts";
import { isTracing, trace, tracedWord } from "./trace.ts";

/** A simple command: assignments, words and redirections. */
export async function runSimple(shell: Shell, node: Command): Promise<number> {
  shell.substitutionStatus = 0;
  const all = node.name ? [node.name, ...node.args] : [];
  const assignments: Expanded[] = [];
  const words = all.every((each) => each.type === "Word")
    ? (simpleFields(shell, all) ?? (await expandFields(shell, all)))
    : await expandDeclaration(shell, all, assignments);
  const [name, ...args] = words;
  const prefix = node.prefix.filter((each) => each.type === "Assignment");
  const isScoped = name !== undefined && prefix.length > 0;
  const replaced: Replaced = [];
  if (isScoped) shell.variables.push(false);
  try {
    for (const assignment of prefix) await runAssignment(shell, assignment, isScoped);
    if (name !== undefined && isTracing(shell)) await trace(shell, words.map(tracedWord).join(" "));
    if (node.redirects.length > 0 && !(await redirect(shell, node.redirects, replaced))) return 1;
    if (name === undefined) return shell.substitutionStatus;
    if (name === "exec") for (const [, old] of replaced.splice(0)) old?.close();
    const status = dispatch(shell, { name, args, assignments });
    return typeof status === "number" ? status : await status;
  } finally {
    restore(shell, replaced);
    if (isScoped) shell.variables.pop();
    shell.lastArgument = words.at(-1) ?? "";
  }
}

/** The words of `declare` and its kin. Those that were written as assignments also go in `assignments`. */
async function expandDeclaration(
  shell: Shell,
  all: readonly (Word | Assignment)[],
  assignments: Expanded[],
): Promise<Bytes[]> {
  const words: Bytes[] = [];
  for (const argument of all) {
    if (argument.type === "Word") await expandFields(shell, [argument], words);
    else {
      const expanded = await expandAssignment(shell, argument);
      assignments[words.length - 1] = expanded;
      words.push(
        typeof expanded.value === "string"
          ? `${argument.text.slice(0, argument.text.indexOf("="))}=${expanded.value}`
          : argument.name,
      );
    }
  }
  return words;
}

async function runAssignment(shell: Shell, node: Assignment, isScoped: boolean): Promise<void> {
  const expanded = await expandAssignment(shell, node);
  const { name, value } = expanded;
  if (isTracing(shell)) {
    const start = node.text.slice(0, node.value.pos - node.pos);
    await trace(shell, typeof value === "string" ? start + (value && tracedWord(value)) : node.text);
  }
  if (isScoped) {
    const { variables } = shell;
    const flags = variables.find(name)?.flags.includes("r") ? "r" : "x";
    const old = variables.get(name);
    Object.assign(variables.own(name, "innermost"), { flags, value: old });
  }
  assign(shell, expanded);
}

function dispatch(shell: Shell, call: Call): number | Promise<number> {
  const defined = shell.functions.get(call.name);
  if (defined) return callFunction(shell, defined, call);
  const builtin = BUILTINS.get(call.name);
  return builtin ? runBuiltin(shell, builtin, call) : runExternal(shell, call);
}

async function callFunction(shell: Shell, { node, source }: ShellFunction, { name, args }: Call): Promise<number> {
  const { positional, calls, loops, depth, source: callerSource, node: callerNode } = shell;
  const hiddenTraps = [...shell.traps].filter(
    ([trap]) => trap === "RETURN" || (trap === "ERR" && !shell.options.has("errtrace")),
  );
  for (const [trap] of hiddenTraps) shell.traps.delete(trap);
  shell.descend();
  const call = { name, file: source.name, line: () => lineAt(callerSource, callerNode.pos) };
  Object.assign(shell, { positional: args, calls: [call, ...calls], loops: 0, source });
  shell.variables.push(true);
  try {
    return await untilReturn(shell, shell.session.run(shell, node.body));
  } finally {
    shell.variables.pop();
    Object.assign(shell, { positional, calls, loops, depth, source: callerSource, node: callerNode });
    for (const [trap, action] of hiddenTraps) if (!shell.traps.has(trap)) shell.traps.set(trap, action);
  }
}
