import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { DISK_FILES } from "./host-files.ts";
import type { Workspace } from "./types.ts";

/** `root` is a real path. The disk bounds its size. */
export function folderWorkspace(root: string): Workspace {
  const at = (path: string): string => `${root}/${path}`;
  return { id: randomUUID(), inMemory: false, root, fs, hostFiles: DISK_FILES, at, admit: () => undefined };
}
