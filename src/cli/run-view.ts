import type { Refusal, RunResult } from "../index.ts";
import { printable, printableLine } from "../util/printable.ts";
import { abridged, paint, say, sayFailure, wantsJson } from "./output.ts";

const REFUSALS_SHOWN = 20;

export function refusalLines(
  refusals: readonly Refusal[],
  stream: NodeJS.WriteStream = process.stdout,
): readonly string[] {
  const lines = refusals.map(({ rule, action, resource, reason, count }) => {
    const times = count > 1 ? ` (${count} times)` : "";
    return `${paint("yellow", "refused", stream)} ${printableLine(`${action} ${resource}${times}: [${rule}] ${reason}`)}`;
  });
  return abridged(lines, REFUSALS_SHOWN);
}

/** What a run printed, returned and met: everything but its plan. */
export function sayRun({
  stdout,
  stderr,
  value,
  error,
  refusals,
  summary = [],
}: RunResult & { summary?: string[] }): void {
  if (wantsJson) return;
  const returned = value === undefined || value === null ? [] : [printable(spell(value))];
  const lines = [...summary.map(printableLine), ...returned];
  // Piped output stays exactly as the script wrote it, unless something of ours follows.
  const endsLine = stdout === "" || stdout.endsWith("\n") || (!process.stdout.isTTY && lines.length === 0);
  if (stdout) process.stdout.write(printable(endsLine ? stdout : `${stdout}\n`));
  if (stderr) say([printable(stderr).replace(/\n$/, "")], process.stderr);
  say(lines);
  say(refusalLines(refusals, process.stderr), process.stderr);
  if (!error) return;
  if (error.frame) say([printable(error.frame).trimEnd(), ""], process.stderr);
  sayFailure(error);
  const frames = error.stack?.split("\n").filter((line) => /^\s+at /.test(line)) ?? [];
  say(
    frames.map((line) => paint("dim", printableLine(line), process.stderr)),
    process.stderr,
  );
}

function spell(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value, null, 2);
}
