import fs from "node:fs";
import path from "node:path";

/** Tells whether a path in the workspace leads through a symlink. Only the order of steps depends on the answer. */
export function linkFinder(root: string): (relative: string) => boolean {
  const kinds = new Map<string, "link" | "folder" | "other">();
  function kindOf(file: string): "link" | "folder" | "other" {
    try {
      const stats = fs.lstatSync(file, { throwIfNoEntry: false });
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
