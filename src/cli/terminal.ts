import { setImmediate, setTimeout } from "node:timers/promises";
import type { Approve } from "../index.ts";
import { printable, printableLine } from "../util/printable.ts";
import { paint, paintChange } from "./output.ts";

/** All that goes on between the command and a person. It uses standard error, so that the output stays clean. */

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
/** Long enough for the lines that a terminal holds to arrive. */
const TYPED_AHEAD_MS = 50;
const PROGRESS = { afterMs: 500, everyMs: 100 };

let lastQuestion: Promise<unknown> = Promise.resolve();
let openQuestions = 0;
let showsProgress = false;
let isProgressHeld = false;
let hasGuestPrinted = false;
const postponed: (() => void)[] = [];

export function hasTerminal(): boolean {
  return Boolean(process.stderr.isTTY && process.stdin.isTTY);
}

/** The answer in lower case, or nothing if none comes. Questions take turns, since agents may work in parallel. */
export function ask(lines: readonly string[], question: string, signal?: AbortSignal): Promise<string | undefined> {
  openQuestions++;
  const answer = lastQuestion
    .then(() => askNow(lines, question, signal))
    .finally(() => {
      if (--openQuestions === 0) printPostponed();
    });
  lastQuestion = answer;
  return answer;
}

/** Prints a guest's text, but not during a question: it could push that off the screen and put another in its place. */
export function betweenQuestions(print: () => void): void {
  hasGuestPrinted = true;
  if (openQuestions > 0) postponed.push(print);
  else print();
}

export function printPostponed(): void {
  for (const print of postponed.splice(0)) print();
}

/** A guest can print what looks like a question. The answer to that must not pass for the answer to ours. */
async function dropTypedAhead(): Promise<void> {
  process.stdin.resume();
  await setTimeout(TYPED_AHEAD_MS);
  // A host that was busy meanwhile reads its input only after its timers.
  await setImmediate();
  process.stdin.pause();
}

async function askNow(lines: readonly string[], question: string, signal?: AbortSignal): Promise<string | undefined> {
  if (hasGuestPrinted) await dropTypedAhead();
  if (signal?.aborted || process.stdin.readableEnded) return undefined;
  const { createInterface } = await import("node:readline");
  clearProgress();
  process.stderr.write([...lines, `${paint("bold", question, process.stderr)} `].join("\n"));
  // The terminal keeps its own line editing, and Ctrl-C stays a signal.
  const reader = createInterface({ input: process.stdin, terminal: false, signal });
  const { value: line } = await reader[Symbol.asyncIterator]().next();
  reader.close();
  if (line === undefined) process.stderr.write("\n");
  return line?.trim().toLowerCase();
}

async function confirm(lines: readonly string[], question: string, signal?: AbortSignal): Promise<boolean> {
  return /^y(es)?$/.test((await ask(lines, `${question} [y/N]`, signal)) ?? "");
}

/** The question comes after the guest's text, so that no amount of that can push it off the screen. */
export function approveOnTerminal(interrupt: AbortSignal): Approve {
  return ({ actor, action, resource, reason, detail, signal }) => {
    const quoted = detail ? printable(detail).trimEnd().split("\n") : [];
    const question = printableLine(`Allow ${actor} to use ${action}${resource ? ` on ${resource}` : ""}?`);
    const lines = ["", ...quoted.map((line) => `  │ ${paintChange(line, process.stderr)}`), printableLine(reason)];
    return confirm(lines, question, AbortSignal.any([signal, interrupt]));
  };
}

export function clearProgress(): void {
  if (showsProgress) process.stderr.write("\r\x1b[K");
  showsProgress = false;
}

/** The progress line would overwrite a line that a script has only begun. */
export function holdProgress(isHeld: boolean): void {
  isProgressHeld = isHeld;
}

/** Shows a line that moves while `work` lasts, if that is long enough to notice. */
export async function withProgress<T>(
  label: string,
  work: (relabel: (label: string) => void) => Promise<T>,
): Promise<T> {
  if (!process.stderr.isTTY || process.env.TERM === "dumb") return work(() => {});

  let current = label;
  let drawnAt = 0;
  const start = Date.now();
  const draw = (): void => {
    const elapsedMs = Date.now() - start;
    if (elapsedMs < PROGRESS.afterMs || openQuestions > 0 || isProgressHeld) return;
    drawnAt = Date.now();
    const frame = SPINNER[Math.floor(elapsedMs / PROGRESS.everyMs) % SPINNER.length];
    const line = `${frame} ${printableLine(current)} (${Math.floor(elapsedMs / 1000)} s)`;
    process.stderr.write(`\r${paint("dim", line.slice(0, (process.stderr.columns || 80) - 1), process.stderr)}\x1b[K`);
    showsProgress = true;
  };
  const timer = setInterval(draw, PROGRESS.everyMs);
  try {
    // Work that never yields lets no timer ring, so its reports draw too.
    return await work((next) => {
      current = next;
      if (Date.now() - drawnAt >= PROGRESS.everyMs) draw();
    });
  } finally {
    clearInterval(timer);
    clearProgress();
  }
}
