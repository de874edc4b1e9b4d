import { host, load } from "../kernel.ts";
import { growsOnDemand } from "../node/shared/lazy.ts";

/** Standard output and error. Writing a string loads nothing; whatever else is asked of them makes them streams. */

export interface Output {
  write(chunk: unknown, ...rest: unknown[]): boolean;
}

function output(fd: 1 | 2): Output {
  let isStream = false;
  const cheap = {
    fd,
    _isStdio: true,
    // Scripts and packages ask for these to choose their colours and widths.
    isTTY: undefined,
    columns: undefined,
    rows: undefined,
    write(chunk: unknown, ...rest: unknown[]): boolean {
      if (isStream || typeof chunk !== "string" || rest.length > 0) {
        const { write } = Object.getPrototypeOf(cheap) as Output;
        return write.call(cheap, chunk, ...rest);
      }
      host("run", "write", fd, chunk);
      return true;
    },
  };
  return growsOnDemand(cheap, () => {
    isStream = true;
    load<typeof import("./stdio-streams.ts")>("lib/stdio-streams").makeWritable(cheap, fd);
  });
}

export const stdout = output(1);
export const stderr = output(2);
