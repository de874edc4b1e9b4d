import { host, load } from "../../kernel.ts";
import { growsOnDemand } from "../shared/lazy.ts";

/** The standard streams. Writing a string loads nothing; whatever else is asked of an output makes it a stream. */

export interface TextOutput {
  write(chunk: unknown, ...rest: unknown[]): boolean;
  isTTY?: boolean;
}

/** A write's callback. One that `awaitsErrors` need not be called after a write that succeeds. */
export type WriteCallback = ((error?: Error | null) => void) & { awaitsErrors?: true };

const streams = (): Units["node/process/stdio-streams"] => load("node/process/stdio-streams");
/** The outputs that are not streams yet, with their descriptors. */
const cheap = new Map<unknown, 1 | 2>();
let givenEnv: Record<string, string> | undefined;

/** A script that wraps `write` calls this on, also after the output has become a stream. */
export function write(this: TextOutput, chunk: unknown, second?: unknown, third?: unknown): boolean {
  const fd = cheap.get(this);
  const isPlain = typeof chunk === "string" && !third && (!second || (second as WriteCallback).awaitsErrors);
  // A write that fails is made again, as a stream, which can report it.
  return (
    (fd !== undefined && isPlain && host("run", "write", fd, chunk as string)) ||
    streams().write(this, chunk, second, third)
  );
}

function output(fd: 1 | 2): TextOutput {
  // Scripts and packages ask for the last three to choose their colours and widths.
  const output = { fd, _isStdio: true, write, isTTY: undefined, columns: undefined, rows: undefined };
  cheap.set(output, fd);
  return growsOnDemand(output, () => {
    cheap.delete(output);
    if (output.write === write) Reflect.deleteProperty(output, "write");
    streams().makeWritable(output, fd);
  });
}

export const outputs = { stdout: output(1), stderr: output(2) };

/** Set as it loads. Until then, no script can have changed its streams or its variables. */
export const loaded: {
  channels?: Map<string | symbol, { publish(message: unknown): void }>;
  process?: typeof outputs & { env: Record<string, string | undefined> };
} = {};

export function showsColor({ isTTY }: Pick<TextOutput, "isTTY">): boolean {
  if (!loaded.process) givenEnv ??= host("run", "setting").env;
  const { FORCE_COLOR, NO_COLOR } = loaded.process?.env ?? givenEnv ?? {};
  if (FORCE_COLOR !== undefined) return ["", "1", "2", "3", "true"].includes(FORCE_COLOR);
  return isTTY === true && !NO_COLOR;
}
