import os from "node:os";
import path from "node:path";
import { readSource } from "../../host/source.ts";
import { SafeworldError } from "../../protocol/errors.ts";
import { MB } from "../../protocol/limits.ts";
import type { HostFiles, Workspace } from "../../workspace/types.ts";

type Kind = "agents" | "skills";

/** Claude Code's folders, pi's and ours, and for skills the one that many tools share. In a source, the later one wins. */
const IN_HOME = [".claude", ".pi/agent", ".safeworld"];
const IN_PROJECT = [".claude", ".pi", ".safeworld"];
const SHARED: Record<Kind, string[]> = { agents: [], skills: [".agents"] };
const MAX_FILE_MB = 4;

export function userFolders(kind: Kind): string[] {
  return [...SHARED[kind], ...IN_HOME].map((place) => path.join(os.homedir(), place, kind));
}

function atAndAbove(folder: string): string[] {
  return folder === path.dirname(folder) ? [folder] : [folder, ...atAndAbove(path.dirname(folder))];
}

/**
 * The folders at or above the workspace: for agents the nearest of each name, and for skills all of them.
 * The search often passes through the home folder. What it finds there is the user's, and is left out.
 */
export function projectFolders({ root, inMemory, hostFiles }: Workspace, kind: Kind): string[] {
  const { realPath, exists } = hostFiles;
  const users = userFolders(kind).map(realPath);
  return [...SHARED[kind], ...IN_PROJECT].flatMap((place) => {
    const found = (inMemory ? [root] : atAndAbove(root)).map((above) => path.join(above, place, kind)).filter(exists);
    return (kind === "agents" ? found.slice(0, 1) : found.reverse()).filter((one) => !users.includes(realPath(one)));
  });
}

/** An agent's or a skill's text. Discovery reads every file in a folder, so a huge one is refused unread. */
export function readMarkdown(hostFiles: HostFiles, file: string): string {
  if ((hostFiles.stat(file)?.size ?? 0) > MAX_FILE_MB * MB)
    throw new SafeworldError("INVALID_FILE", `It is over ${MAX_FILE_MB} MB.`);
  return readSource(hostFiles, file).text;
}
