import type { BodyStore } from "./body-store.ts";
import type { Database } from "./database.ts";
import { migrateBodies } from "./migrate-bodies.ts";
import { migrateCommits } from "./migrate-commits.ts";
import { FORMAT } from "./schema.ts";

/** Brings a ledger up to date, in one transaction: a kill leaves it in its old format, for the next to try. */
export function migrate(database: Database, bodies: BodyStore): void {
  const formatNow = (): number => database.get<{ user_version: number }>("PRAGMA user_version")?.user_version ?? FORMAT;
  if (formatNow() >= FORMAT) return;
  database.durably(() => {
    // Another process may have done it while this one waited.
    if (formatNow() >= FORMAT) return;
    migrateBodies(database, bodies);
    migrateCommits(database);
    for (const column of ["run", "digest", "usage", "result"]) {
      database.exec(`ALTER TABLE audit ADD COLUMN ${column} TEXT`);
    }
    database.exec(`PRAGMA user_version = ${FORMAT}`);
  });
}
