import { type Bytes, refuse, splitLines } from "../../system.ts";
import type { Repository } from "./repository.ts";

/** As a repository gains notes, git moves more of each id's leading bytes into the names of folders. */
const MAX_FOLDERS = 3;
const USUAL_REF = "refs/notes/commits";

/** What `git log` prints after a commit's message, which is nothing if the commit has no note. */
export function noteOn(repo: Repository, id: string): Bytes {
  repo.refuseSettings("notes.displayref");
  const ref = repo.setting("core.notesref") ?? USUAL_REF;
  const notes = repo.ref(ref);
  for (let folders = 0; notes && folders <= MAX_FOLDERS; folders++) {
    const path = id.slice(0, 2 * folders).replace(/../g, "$&/") + id.slice(2 * folders);
    if (!repo.call("find", notes, path)) continue;
    const text = repo.call("content", notes, path, false) ?? refuse("git: a note that is withheld", "Add --no-notes.");
    const lines = splitLines(text).map((line) => `    ${line}\n`);
    const label = ref === USUAL_REF ? "" : ` (${ref.replace(/^refs\/(?:notes\/)?/, "")})`;
    return `\nNotes${label}:\n${lines.join("")}`;
  }
  return "";
}
