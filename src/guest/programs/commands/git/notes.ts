import { type Bytes, refuse, splitLines } from "../../system.ts";
import type { Repository } from "./repository.ts";

/** As a repository gains notes, git moves more of each id's leading bytes into the names of folders. */
const MAX_FOLDERS = 3;
const USUAL_REF = "refs/notes/commits";

const notesRef = (repo: Repository): Bytes => repo.setting("core.notesref") ?? USUAL_REF;

export function noteOn(repo: Repository, id: string): Bytes | undefined {
  repo.refuseSettings("notes.displayref");
  const notes = repo.ref(notesRef(repo));
  for (let folders = 0; notes && folders <= MAX_FOLDERS; folders++) {
    const path = id.slice(0, 2 * folders).replace(/../g, "$&/") + id.slice(2 * folders);
    if (repo.call("find", notes, path))
      return repo.call("content", notes, path, false) ?? refuse("git: a note that is withheld", "Add --no-notes.");
  }
  return undefined;
}

/** What `git log` prints after a commit's message. */
export function formatNote(repo: Repository, note: Bytes): Bytes {
  const ref = notesRef(repo);
  const label = ref === USUAL_REF ? "" : ` (${ref.replace(/^refs\/(?:notes\/)?/, "")})`;
  const lines = splitLines(note).map((line) => `    ${line}\n`);
  return `\nNotes${label}:\n${lines.join("")}`;
}
