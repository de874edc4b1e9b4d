import { type Bytes, refuse, splitLines } from "../../system.ts";
import type { Repository } from "./repository.ts";

/** As a repository gains notes, git moves more of each id's leading bytes into the names of folders. */
const MAX_FOLDERS = 3;

/** What `git log` prints after a commit's message, which is nothing if the commit has no note. */
export function noteOn(repo: Repository, id: string): Bytes {
  const notes = repo.ref("refs/notes/commits");
  for (let folders = 0; notes && folders <= MAX_FOLDERS; folders++) {
    const path = id.slice(0, 2 * folders).replace(/../g, "$&/") + id.slice(2 * folders);
    if (!repo.call("find", notes, path)) continue;
    const text = repo.call("content", notes, path, false) ?? refuse("git: a note that is withheld", "Add --no-notes.");
    const lines = splitLines(text).map((line) => `    ${line}\n`);
    return `\nNotes:\n${lines.join("")}`;
  }
  return "";
}
