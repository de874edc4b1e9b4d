import type { SeenFile } from "../protocol/changes.ts";
import { type BodySource, WrongBytes } from "./bodies.ts";
import type { BodyStore } from "./body-store.ts";
import { commitHolder } from "./commits.ts";
import type { Database } from "./database.ts";
import type { Contents } from "./draft.ts";
import { STORE_SCHEMA } from "./schema.ts";
import { holderOfStep } from "./steps.ts";

/** Format 1 kept a step's new files as ranges of its row's blob, and a commit's old files in `displaced`. */
export function migrateBodies(database: Database, bodies: BodyStore): void {
  database.exec(STORE_SCHEMA);
  const store = (holder: string, source: BodySource): void => {
    try {
      bodies.keepNow(holder, source);
    } catch (error) {
      // A damaged file must not keep the rest from opening. Its own plan is refused for the bytes that it lacks.
      if (!(error instanceof WrongBytes)) throw error;
    }
  };
  migrateSteps(database, store);
  migrateDisplaced(database, store);
}

type Store = (holder: string, source: BodySource) => void;

function migrateSteps(database: Database, store: Store): void {
  for (const { seq } of database.all<{ seq: number }>("SELECT seq FROM steps")) {
    const row = database.get("SELECT * FROM steps WHERE seq = ?", seq) as { body: string; bytes: Uint8Array | null };
    const step: Contents = { looks: [], ...JSON.parse(row.body) };
    for (const change of step.changes) {
      if (!change.after || !("offset" in change.after)) continue;
      const { offset, ...file } = change.after as SeenFile & { offset: number };
      const { digest, size } = file;
      const bytes = row.bytes?.subarray(offset, offset + size) ?? new Uint8Array();
      if (size > 0) store(holderOfStep(seq), { digest, size, chunks: () => [bytes] });
      change.after = { ...file, parts: size > 0 ? [{ digest, size }] : [] };
    }
    database.run("UPDATE steps SET body = ?, bytes = NULL WHERE seq = ?", JSON.stringify(step), seq);
  }
  database.exec("ALTER TABLE steps DROP COLUMN bytes");
}

function migrateDisplaced(database: Database, store: Store): void {
  const files = database.all<{ plan: string; digest: string; size: number; parts: number }>(
    "SELECT plan, digest, sum(length(bytes)) AS size, count(*) AS parts FROM displaced GROUP BY plan, digest",
  );
  for (const { plan, digest, size, parts } of files) {
    function* chunks(): Generator<Uint8Array> {
      const sql = "SELECT bytes FROM displaced WHERE plan = ? AND digest = ? AND part = ?";
      for (let part = 0; part < parts; part++) {
        yield database.get<{ bytes: Uint8Array }>(sql, plan, digest, part)?.bytes ?? new Uint8Array();
      }
    }
    store(commitHolder(plan), { digest, size, chunks });
  }
  database.exec("DROP TABLE displaced");
}
