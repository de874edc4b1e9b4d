import type { AndOr, ParseError, Pipeline, Redirected, Statement, SyntaxNode } from "unbash";
import { SIGNALS } from "../../../protocol/process-calls.ts";
import { type Bytes, Exit, Killed, refuse } from "../system.ts";
import {
  orStatus1,
  runArithmetic,
  runArithmeticFor,
  runAsCondition,
  runCase,
  runFor,
  runIf,
  runWhile,
} from "./compound.ts";
import { runCondition } from "./conditions.ts";
import { ShellError } from "./control.ts";
import { describeTime, runStages, startJob } from "./pipelines.ts";
import { type Replaced, redirect, restore } from "./redirect.ts";
import type { Shell } from "./shell.ts";
import { runSimple } from "./simple.ts";
import { describeError, endOfLine, lineAt, readLines, type Source } from "./syntax.ts";
import { Task } from "./task.ts";

/** The commands whose own failure `set -e` and the ERR trap see. A compound command only passes a status on. */
const LEAVES = new Set(["Command", "Subshell", "TestCommand", "ArithmeticCommand"]);

/** Deeper than this, each command starts on a fresh stack, so that recursion meets the shell's own limit first. */
const MAX_DEPTH_ON_STACK = 20;

const CRLF_NOTE = "the script has CRLF line ends, and bash reads each carriage return as part of a word";

/** Stands for a trap's action while that runs, so that it does not set itself off. No script can write a NUL. */
const RUNNING = "\0";

export function run(shell: Shell, node: SyntaxNode): Promise<number> {
  if (node.type === "Statement" && !node.background) return run(shell, node.command);
  if (node.type === "CompoundList" && node.commands.length === 1) return run(shell, node.commands[0] as SyntaxNode);
  return runNode(shell, node);
}

async function runNode(shell: Shell, node: SyntaxNode): Promise<number> {
  const pause = shell.task.checkpoint();
  if (pause || shell.depth > MAX_DEPTH_ON_STACK) await pause;
  if (shell.options.has("noexec")) return 0;
  const pending = shell.cleanUps.length;
  shell.node = node;
  let status: number;
  try {
    status = await dispatch(shell, node);
  } finally {
    while (shell.cleanUps.length > pending) await shell.cleanUps.pop()?.();
  }
  shell.status = status;
  if (LEAVES.has(node.type)) {
    shell.pipeStatus = [status];
    if (status !== 0 && shell.conditions === 0) await onFailure(shell, status);
  }
  return status;
}

function dispatch(shell: Shell, node: SyntaxNode): number | Promise<number> {
  switch (node.type) {
    case "Command":
      return runSimple(shell, node);
    case "Script":
    case "CompoundList":
      return runList(shell, node.commands);
    case "Statement":
      return startJob(shell, node);
    case "AndOr":
      return runAndOr(shell, node);
    case "Pipeline":
      return runPipeline(shell, node);
    case "Redirected":
      return runRedirected(shell, node);
    case "BraceGroup":
      return runList(shell, node.body.commands);
    case "Subshell": {
      const child = shell.fork();
      if (shell.input?.node !== node) child.input = undefined;
      return shell.runSubshell(node.body, {}, child);
    }
    case "If":
      return runIf(shell, node);
    case "While":
      return runWhile(shell, node);
    case "For":
      return runFor(shell, node);
    case "ArithmeticFor":
      return orStatus1(shell, "((", () => runArithmeticFor(shell, node));
    case "Case":
      return runCase(shell, node);
    case "TestCommand":
      return orStatus1(shell, "[[", () => runCondition(shell, node.expression));
    case "ArithmeticCommand":
      return orStatus1(shell, "((", () => runArithmetic(shell, node.body));
    case "Function": {
      const name = shell.mode.isCommandString && shell.source.name === shell.name ? "environment" : shell.source.name;
      const isExported = shell.functions.get(node.name.value)?.isExported ?? shell.options.has("allexport");
      shell.functions.set(node.name.value, { node, source: { ...shell.source, name }, isExported });
      return 0;
    }
    default:
      return refuse(`The command ${node.type.toLowerCase()}`);
  }
}

async function runList(shell: Shell, nodes: readonly SyntaxNode[]): Promise<number> {
  let status = 0;
  for (const node of nodes) status = await run(shell, node);
  return status;
}

async function runAndOr(shell: Shell, { commands, operators }: AndOr): Promise<number> {
  let status = 0;
  for (const [index, command] of commands.entries()) {
    if (index > 0 && (status === 0) !== (operators[index - 1] === "&&")) continue;
    status = await (index < operators.length ? runAsCondition : run)(shell, command);
  }
  return status;
}

async function runPipeline(shell: Shell, node: Pipeline): Promise<number> {
  const [prefix, ...prefixes] = node.prefixes;
  if (prefix?.type === "Negation") return Number((await runAsCondition(shell, { ...node, prefixes })) === 0);
  if (prefix) {
    const start = Date.now();
    const status = await run(shell, { ...node, prefixes });
    shell.printError(describeTime(shell, Date.now() - start, prefix.posix !== undefined));
    return status;
  }
  if (node.commands.length < 2) return runList(shell, node.commands);
  const status = await runStages(shell, node);
  if (status !== 0) await onFailure(shell, status);
  return status;
}

async function runRedirected(shell: Shell, node: Redirected): Promise<number> {
  const { command, redirects } = node;
  const { input } = shell;
  const replaced: Replaced = [];
  try {
    if (await redirect(shell, redirects, replaced)) {
      // For a stage of a pipeline, bash counts the pipe, and a redirection only on a subshell.
      const isStage = input?.node === node;
      const isRedirected = replaced.some(([number]) => number === 0) && (!isStage || command.type === "Subshell");
      shell.input = { node: command, isOwn: isRedirected || (isStage && input.isOwn) };
      return await run(shell, command);
    }
  } finally {
    shell.input = input;
    restore(shell, replaced);
  }
  await onFailure(shell, 1);
  return 1;
}

async function onFailure(shell: Shell, status: number): Promise<void> {
  if (shell.conditions > 0) return;
  await runTrap(shell, "ERR", status);
  if (shell.options.has("errexit")) throw new Exit(status);
}

export async function runTrap(shell: Shell, name: string, status: number): Promise<void> {
  const text = shell.traps.get(name);
  if (!text || text === RUNNING) return;
  const { pipeStatus } = shell;
  shell.traps.set(name, RUNNING);
  shell.status = status;
  shell.trappedCommand = shell.variables.get("BASH_COMMAND");
  try {
    await runSource(shell, { text, name: shell.source.name, firstLine: name === "ERR" ? shell.line : 1 }, "trap");
  } finally {
    // An action that reset or replaced its own trap has had its way.
    if (shell.traps.get(name) === RUNNING) shell.traps.set(name, text);
    Object.assign(shell, { status, pipeStatus, trappedCommand: undefined });
  }
}

/** Runs text a line at a time, as bash does: the lines before a syntax error run. */
export async function runSource(shell: Shell, source: Source, label?: string): Promise<number> {
  const outer = { source: shell.source, node: shell.node };
  let status = 0;
  shell.source = source;
  try {
    for (const line of readLines(source.text, () => shell.options.has("extglob"))) {
      if ("error" in line) return reportSyntax(shell, line.error, label);
      status = await runLine(shell, line.statements);
    }
    return status;
  } finally {
    Object.assign(shell, outer);
  }
}

/** Runs the script on standard input. Its commands share that input: each can read what follows its own line. */
export async function runInput(shell: Shell): Promise<number> {
  const readRest = (): Bytes | Promise<Bytes> => (shell.stream(0).channel.read ? shell.stream(0).readAll() : "");
  let [status, firstLine] = [0, 1];
  for (let rest = await readRest(); rest !== ""; ) {
    const text = rest;
    shell.source = { text, name: shell.name, firstLine };
    rest = "";
    for (const line of readLines(text, () => shell.options.has("extglob"))) {
      if ("error" in line) return reportSyntax(shell, line.error);
      const [input, end] = [shell.stream(0), endOfLine(text, line.statements)];
      input.unread(text.slice(end));
      status = await runLine(shell, line.statements);
      const left = await readRest();
      // Unless the line took some of the input or replaced it, the rest need not be parsed again.
      if (shell.stream(0) === input && left.length === text.length - end) continue;
      [rest, firstLine] = [left, lineAt(shell.source, end)];
      break;
    }
  }
  return status;
}

function runLine(shell: Shell, statements: Statement[]): Promise<number> {
  return runList(shell, statements).catch((thrown) => {
    if (!(thrown instanceof ShellError)) throw thrown;
    return report(shell, thrown);
  });
}

function reportSyntax(shell: Shell, error: ParseError, label?: string): number {
  const { source } = shell;
  const { line, messages } = describeError(source, error);
  for (const message of messages)
    shell.printError(`${source.name}: ${label ? `${label}: ` : ""}line ${line}: ${message}\n`);
  if (source.text.includes("\r\n")) shell.printError(`${source.name}: ${CRLF_NOTE}\n`);
  return 2;
}

function report(shell: Shell, { message, isFatal }: ShellError): number {
  shell.warn(message);
  const isErrexit = shell.options.has("errexit");
  if (isFatal || isErrexit) throw new Exit(shell.mode.isCommandString && shell.subshells === 0 && !isErrexit ? 127 : 1);
  shell.status = 1;
  return 1;
}

export async function runToExit(shell: Shell, body: () => Promise<number>): Promise<number> {
  const statusOf = async (work: Promise<number>): Promise<number> => {
    try {
      return await work;
    } catch (thrown) {
      if (thrown instanceof Exit) return thrown.status;
      if (thrown instanceof ShellError) {
        shell.warn(thrown.message);
        return 1;
      }
      if (!(thrown instanceof Killed)) throw thrown;
      const name = SIGNALS[thrown.signal] as string;
      if (shell.traps.has(name)) refuse(`Catching the signal ${name} with trap`);
      shell.task = new Task();
      return 128 + thrown.signal;
    }
  };
  let status = await statusOf(body());
  if (shell.traps.has("EXIT")) status = await statusOf(runTrap(shell, "EXIT", status).then(() => status));
  for (const stream of shell.descriptors.values()) stream.close();
  return status;
}
