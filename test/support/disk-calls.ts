import fs from "node:fs";
import { onTestFinished, vi } from "vitest";

const BY_PATH = ["open", "link", "symlink", "rename", "unlink", "mkdir", "rmdir", "chmod"];
const BY_DESCRIPTOR = ["write", "ftruncate", "fchmod", "futimes"];

/** Until the test ends, calls `seen(name, args)` after each call that changes a disk or flushes it. */
export function watchDiskCalls(seen) {
  let isInside = false;
  const report = (name, args) => {
    if (isInside) return;
    isInside = true;
    try {
      seen(name, args);
    } finally {
      isInside = false;
    }
  };
  for (const name of [...BY_PATH, ...BY_DESCRIPTOR]) {
    const real = fs[`${name}Sync`];
    vi.spyOn(fs, `${name}Sync`).mockImplementation((...args) => {
      const result = real(...args);
      if (name !== "open" || args[1] & fs.constants.O_CREAT) report(name, args);
      return result;
    });
  }
  for (const name of ["unlink", "write", "fsync"]) {
    const real = fs[name];
    vi.spyOn(fs, name).mockImplementation((...args) => {
      const done = args.pop();
      real(...args, (error, value) => {
        if (!error) report(name, args);
        done(error, value);
      });
    });
  }
  onTestFinished(() => void vi.restoreAllMocks());
}
