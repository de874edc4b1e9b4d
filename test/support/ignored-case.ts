import fs from "node:fs";
import { onTestFinished, vi } from "vitest";

const CALLS = ["lstat", "open", "access", "link", "rename", "unlink", "mkdir", "rmdir", "chmod", "lchown", "readdir"];

/** Until the test ends, every spelling of a name under `root` reaches the one in lower case. */
export function ignoreCaseIn(root) {
  const lower = (path) =>
    typeof path === "string" && path.startsWith(root) ? root + path.slice(root.length).toLowerCase() : path;
  for (const call of CALLS) {
    const real = fs[`${call}Sync`];
    vi.spyOn(fs, `${call}Sync`).mockImplementation((...args) => real(...args.map(lower)));
  }
  onTestFinished(() => void vi.restoreAllMocks());
}
