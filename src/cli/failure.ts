import { CommanderError } from "commander";
import { messageOf, SafeworldError } from "../protocol/errors.ts";
import { EXIT, report, sayFailure } from "./output.ts";

const NOT_COMMITTED = { committed: 0, skipped: 0 };

/** A command's document has its usual keys even when the command never got going. */
const USUAL_KEYS: Record<string, object> = {
  run: { value: null, stdout: "", stderr: "", exitCode: 1, refusals: [], plan: null },
  commit: NOT_COMMITTED,
  undo: NOT_COMMITTED,
};

function statusFor(code: string): number {
  if (/^(BAD_USAGE|INVALID_FILE|NOT_FOUND|E\d+)$/.test(code)) return EXIT.usage;
  return code === "PLAN_CLOSED" ? EXIT.refused : EXIT.failed;
}

function codeOf(thrown: unknown): string {
  if (thrown instanceof SafeworldError) return thrown.code;
  return thrown instanceof CommanderError ? "BAD_USAGE" : "UNEXPECTED";
}

function wording(thrown: unknown): string {
  if (!(thrown instanceof CommanderError)) return messageOf(thrown);
  return thrown.code === "commander.help" ? "missing command" : thrown.message.replace(/^error: /, "");
}

/** Reports whatever a command threw. */
export function reportThrown(thrown: unknown, commandName = ""): void {
  const error = { code: codeOf(thrown), message: wording(thrown) };
  const findings = thrown instanceof SafeworldError ? thrown.findings : [];
  // Commander has printed its own. An error of the system explains itself, but a bug needs its stack.
  const isBug = error.code === "UNEXPECTED" && thrown instanceof Error && !("syscall" in thrown);
  if (!(thrown instanceof CommanderError))
    sayFailure(isBug ? { ...error, message: thrown.stack ?? error.message } : error);
  report({ ok: false, ...USUAL_KEYS[commandName], error, findings }, undefined, statusFor(error.code));
}
