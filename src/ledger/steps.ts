import { type Contents, Draft, type ProposedChange } from "../plan/draft.ts";
import type { SeenFile } from "../protocol/changes.ts";
import { MB } from "../protocol/limits.ts";
import type { Database } from "./database.ts";

/** SQLite caps a row at 1 GB and copies it whole, so a larger step is spread over several. */
const ROW_BYTES = 32 * MB;

/** In a stored step, a file's bytes are a range of the row's blob. */
type StoredFile = SeenFile & { offset?: number; bytes?: Uint8Array };

/** Appends a step to a log. `position` names the log's state after it, and `size` is what it takes up. */
export function appendStep(database: Database, log: string, step: Contents): { position: number; size: number } {
  let size = 0;
  let changes: unknown[] = [];
  let files: Uint8Array[] = [];
  let offset = 0;
  const insert = (rest: Omit<Contents, "changes">): number => {
    const body = JSON.stringify({ ...rest, changes });
    // A lone file may be large, and needs no copy.
    const joined = files.length === 1 ? files[0] : Buffer.concat(files, offset);
    const bytes = joined?.length ? joined : null;
    size += body.length + offset;
    [changes, files, offset] = [[], [], 0];
    return database.run("INSERT INTO steps (log, body, bytes) VALUES (?, ?, ?)", log, body, bytes).lastInsertRowid;
  };

  for (const change of step.changes) {
    if (change.after?.type !== "file" || !("bytes" in change.after)) {
      changes.push(change);
      continue;
    }
    const { bytes, mode, digest, mtimeMs } = change.after;
    if (offset > 0 && offset + bytes.length > ROW_BYTES) insert({ effects: [], reads: [], looks: [], refusals: [] });
    changes.push({ ...change, after: { type: "file", mode, size: bytes.length, digest, mtimeMs, offset } });
    files.push(bytes);
    offset += bytes.length;
  }
  const position = insert(step);
  return { position, size };
}

export function readLog(database: Database, log: string, position: number): Contents {
  const draft = new Draft();
  const rows = database.all<{ body: string; bytes: Uint8Array | null }>(
    "SELECT body, bytes FROM steps WHERE log = ? AND seq <= ? ORDER BY seq",
    log,
    position,
  );
  for (const { body, bytes } of rows) {
    const step = JSON.parse(body) as Contents;
    for (const change of step.changes) attachBytes(change, bytes ?? new Uint8Array());
    draft.apply(step);
  }
  return draft.contents();
}

function attachBytes(change: ProposedChange, blob: Uint8Array): void {
  if (change.after?.type !== "file") return;
  const { offset, ...file } = change.after as StoredFile;
  if (offset !== undefined) change.after = { ...file, bytes: blob.subarray(offset, offset + file.size) };
}
