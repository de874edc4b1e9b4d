import { mark } from "../protocol/data.ts";
import type { ErrorCode } from "../protocol/errors.ts";
import type { Refusal } from "../protocol/refusals.ts";
import { linesThatFit, MAX_RESULT_CHARACTERS, SHOWN } from "../protocol/tool-calls.ts";
import type { Outcome } from "../run/types.ts";
import { clipped, sliced } from "../util/words.ts";

const REFUSALS_SHOWN = 5;
const ERROR_CHARACTERS = 4_000;
const RAISED_BY: Partial<Record<ErrorCode, string>> = {
  TIMEOUT: "The user can allow more time with --timeout, or the option limits.timeoutMs.",
  MEMORY_LIMIT: "The user can allow more with --memory, or the option limits.memoryMb.",
};
const RAISE_CALL_TIMEOUT = "This call's timeout argument set that limit. Give a larger timeout, in seconds, or none.";

/** A tool's final text: well-formed, and with its middle cut out if a client would not show it whole. */
export function fitted(text: string): string {
  if (text.length <= MAX_RESULT_CHARACTERS) return text.toWellFormed();
  const half = SHOWN.bytes / 2;
  const notice = `\n[${text.length - 2 * half} characters are left out here.]\n`;
  return (sliced(text, 0, half) + notice + sliced(text, -half)).toWellFormed();
}

/** The end of a program's output, which is where it says how things went. */
function tail(output: string): string {
  const lines = output.slice(-SHOWN.bytes - 1).split("\n");
  const fit = linesThatFit(lines.toReversed());
  if (fit === lines.length) return output;
  // A character is at most three bytes for each of its UTF-16 units.
  const end = fit === 0 ? sliced(output, -SHOWN.bytes / 3) : lines.slice(-fit).join("\n");
  return `[Only the end is shown, of ${output.length} characters. Print less, or write it to a file and read that.]\n${end}`;
}

/** What a script or a shell printed and returned, and how it ended. */
export function describeRun({ stdout, stderr, value, error }: Outcome, callSetTimeout = false): string {
  const returned = value === null ? "" : typeof value === "string" ? value : JSON.stringify(mark(value).data);
  const printed = [stdout, stderr, returned].map((part) => part.trimEnd()).filter(Boolean);
  const output = tail(printed.join("\n"));
  if (!error) return output || "(no output)";
  const advice = callSetTimeout && error.code === "TIMEOUT" ? RAISE_CALL_TIMEOUT : RAISED_BY[error.code];
  const parts = [`${error.code}: ${error.message}`, error.frame, advice];
  const cause = clipped(parts.filter(Boolean).join("\n"), ERROR_CHARACTERS);
  return `${output}\n\n${cause}\nNone of this call's changes were kept.`.trimStart();
}

/** A shell that ran to its end. Any status is an answer, so its changes are kept. */
export function describeShell({ stdout, stderr }: { stdout: string; stderr: string }, status: number): string {
  const output = [stdout.trimEnd(), stderr].filter(Boolean).join("\n");
  const shown = tail(output.trimEnd()) || "(no output)";
  return status === 0 ? shown : `${shown}\n[Exit status ${status}]`;
}

/** Said even if the code swallowed the error, since it may have done only half its job. */
export function describeRefusals(refusals: readonly Refusal[]): string {
  const lines = refusals
    .slice(0, REFUSALS_SHOWN)
    .map(({ rule, action, resource, reason }) => `Refused: ${`${action} ${resource}`.trim()} [${rule}] ${reason}`);
  if (refusals.length > REFUSALS_SHOWN) lines.push(`${refusals.length - REFUSALS_SHOWN} more were refused.`);
  return `${lines.join("\n")}\nDo not retry, and do not look for another way. Go on without it, and say so in your answer.`;
}
