import { randomUUID } from "node:crypto";
import fs from "node:fs";
import type { Workspace } from "./types.ts";

/** `root` is a real path. */
export function folderWorkspace(root: string): Workspace {
  return { id: randomUUID(), inMemory: false, root, fs, at: (path) => `${root}/${path}` };
}
