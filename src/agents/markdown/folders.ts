import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { realPath } from "../../core/paths.ts";
import { readSource } from "../../core/source.ts";
import { SafeworldError } from "../../protocol/errors.ts";
import { MB } from "../../protocol/limits.ts";

type Kind = "agents" | "skills";

/** Claude Code's folders, pi's and ours. Within a source, the later one wins. */
const IN_HOME = [".claude", ".pi/agent", ".safeworld"];
const IN_PROJECT = [".claude", ".pi", ".safeworld"];
const MAX_FILE_MB = 4;

export function userFolders(kind: Kind): string[] {
  return IN_HOME.map((place) => path.join(os.homedir(), place, kind));
}

/** The nearest of each, at or above the workspace. The search often reaches the user's own, which stay the user's. */
export function projectFolders(root: string, kind: Kind): string[] {
  const users = userFolders(kind).map(realPath);
  return IN_PROJECT.flatMap((place) => {
    for (let above = root; ; above = path.dirname(above)) {
      const folder = path.join(above, place, kind);
      if (fs.existsSync(folder)) return users.includes(folder) ? [] : [folder];
      if (above === path.dirname(above)) return [];
    }
  });
}

/** An agent's or a skill's text. Nobody need have named the file, so a huge one must not hold up the rest. */
export function readMarkdown(file: string): string {
  if (fs.statSync(file).size > MAX_FILE_MB * MB)
    throw new SafeworldError("INVALID_FILE", `It is over ${MAX_FILE_MB} MB.`);
  return readSource(file).text;
}
