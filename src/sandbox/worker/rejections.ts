import { packageFile } from "../../util/package.ts";

/** isolated-vm adds the worker's own frames to a guest's error: after a mark, or in place of a stack that it lacks. */
const WORKER_MARKS = ["(<isolated-vm boundary>)", packageFile("dist")];

/** An error goes back in as text, without the worker's frames. Anything else that crosses is a primitive. */
export function describeRejection(rejected: unknown): [reason: unknown, isError: boolean] {
  if (!(rejected instanceof Error)) return [rejected, false];
  const { name, message, stack = "" } = rejected;
  const lines = stack.split("\n");
  const end = lines.findIndex((line) => WORKER_MARKS.some((mark) => line.includes(mark)));
  return [{ name, message, stack: lines.slice(0, end < 0 ? undefined : end).join("\n") }, true];
}
