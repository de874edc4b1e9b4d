import path from "node:path";
import type { Workspace } from "../../../workspace/types.ts";

/** Tells whether a path in the workspace leads through a symlink. Only the order of steps depends on the answer. */
export function linkFinder({ root, hostFiles }: Workspace): (relative: string) => boolean {
  const kinds = new Map<string, "link" | "folder" | "other">();
  function kindOf(file: string): "link" | "folder" | "other" {
    try {
      const stats = hostFiles.lstat(file);
      return stats?.isSymbolicLink() ? "link" : stats?.isDirectory() ? "folder" : "other";
    } catch {
      // What cannot be looked at might be a link.
      return "link";
    }
  }
  return (relative) => {
    let file = root;
    for (const name of relative.split("/")) {
      file = path.join(file, name);
      const kind = kinds.get(file) ?? kindOf(file);
      kinds.set(file, kind);
      if (kind !== "folder") return kind === "link";
    }
    return false;
  };
}
