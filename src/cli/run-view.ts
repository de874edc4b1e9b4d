import type { Refusal, RunResult } from "../index.ts";
import { mark } from "../protocol/data.ts";
import { printable, printableLine } from "../util/printable.ts";
import { abridged } from "../util/words.ts";
import { LiveOutput } from "./live-output.ts";
import { paint, say, sayFailure, wantsJson } from "./output.ts";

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

/** What a run printed, returned and met: everything but its plan. With `live`, the output has been shown already. */
export function sayRun(result: RunResult & { summary?: string[] }, live?: LiveOutput): void {
  if (wantsJson) return;
  const { value, error, refusals, summary = [] } = result;
  const returned = value === undefined || value === null ? [] : [spell(value)];
  (live ?? printed(result)).end([...summary.map(printableLine), ...returned]);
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

function printed(result: RunResult): LiveOutput {
  const output = new LiveOutput();
  output.onOutput({ stream: "stdout", text: result.stdout, bytes: result.stdoutBytes, attempt: 1 });
  output.onOutput({ stream: "stderr", text: result.stderr, attempt: 1 });
  return output;
}

function spell(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(mark(value).data, null, 2);
}
