import type { ArithmeticFor, Case, For, If, SyntaxNode, While } from "unbash";
import type { Bytes } from "../system.ts";
import { evaluate } from "./arithmetic.ts";
import { assign } from "./assign.ts";
import { LoopJump, Return, ShellError } from "./control.ts";
import { patternOf } from "./expand/segments.ts";
import { expandArithmetic, expandFields, expandString, expandWord } from "./expand/words.ts";
import type { Shell } from "./shell.ts";
import { isTracing, trace } from "./trace.ts";
import { isName } from "./variables.ts";

/** Runs a command whose failure is only an answer. */
export async function runAsCondition(shell: Shell, node: SyntaxNode): Promise<number> {
  shell.conditions++;
  try {
    return await shell.session.run(shell, node);
  } finally {
    shell.conditions--;
  }
}

/** The status of a function's body or of a sourced file. */
export async function untilReturn(shell: Shell, body: Promise<number>): Promise<number> {
  const status = await body.catch((thrown) => (thrown instanceof Return ? thrown.status : Promise.reject(thrown)));
  if (shell.traps.has("RETURN")) await shell.session.runTrap(shell, "RETURN", shell.status);
  return status;
}

/** A bad expression in `((…))` or `[[…]]` fails only that command. */
export async function orStatus1(shell: Shell, command: string, run: () => Promise<number>): Promise<number> {
  try {
    return await run();
  } catch (thrown) {
    if (!(thrown instanceof ShellError) || thrown.isFatal) throw thrown;
    shell.warn(`${command}: ${thrown.message}`);
    return 1;
  }
}

export async function runArithmetic(shell: Shell, expression: Bytes): Promise<number> {
  const text = await expandArithmetic(shell, expression);
  if (isTracing(shell)) await trace(shell, `(( ${text} ))`);
  return Number(evaluate(shell, text) === 0n);
}

export async function runIf(shell: Shell, node: If): Promise<number> {
  for (const branch of [node, ...node.elif]) {
    if ((await runAsCondition(shell, branch.clause)) === 0) return shell.session.run(shell, branch.then);
  }
  return node.else ? shell.session.run(shell, node.else) : 0;
}

async function loop(shell: Shell, body: SyntaxNode, goesOn: () => boolean | Promise<boolean>): Promise<number> {
  let status = 0;
  shell.loops++;
  try {
    for (;;) {
      try {
        if (!(await goesOn())) return status;
        status = await shell.session.run(shell, body);
      } catch (thrown) {
        if (!(thrown instanceof LoopJump) || --thrown.levels > 0) throw thrown;
        status = 0;
        if (!thrown.continues) return status;
      }
    }
  } finally {
    shell.loops--;
  }
}

export function runWhile(shell: Shell, { kind, clause, body }: While): Promise<number> {
  return loop(shell, body, async () => ((await runAsCondition(shell, clause)) === 0) === (kind === "while"));
}

export async function runFor(shell: Shell, { name: { text: name }, wordlist, body }: For): Promise<number> {
  if (!isName(name)) {
    shell.warn(`\`${name}': not a valid identifier`);
    return 1;
  }
  const values = (wordlist ? await expandFields(shell, wordlist) : shell.positional).values();
  return loop(shell, body, async () => {
    const { done, value } = values.next();
    if (done) return false;
    if (isTracing(shell)) await trace(shell, `for ${name} in ${wordlist?.map(({ text }) => text).join(" ") ?? '"$@"'}`);
    assign(shell, { name, value });
    return true;
  });
}

export function runArithmeticFor(shell: Shell, { initialize, test, update, body }: ArithmeticFor): Promise<number> {
  const [first, check, next] = [initialize, test, update].map(
    (part) => part && shell.source.text.slice(part.pos, part.end),
  );
  let step = first;
  return loop(shell, body, async () => {
    if (step) await runArithmetic(shell, step);
    step = next;
    return !check || (await runArithmetic(shell, check)) === 0;
  });
}

export async function runCase(shell: Shell, { word, items }: Case): Promise<number> {
  if (isTracing(shell)) await trace(shell, `case ${word.text} in`);
  const text = shell.locale.decode(await expandString(shell, word));
  let status = 0;
  let fallsThrough = false;
  for (const { pattern: patterns, body, terminator } of items) {
    let matches: boolean = fallsThrough;
    for (const pattern of patterns) matches ||= patternOf(shell, await expandWord(shell, pattern)).matches(text);
    if (!matches) continue;
    status = await shell.session.run(shell, body);
    fallsThrough = terminator === ";&";
    if (!fallsThrough && terminator !== ";;&") break;
  }
  return status;
}
