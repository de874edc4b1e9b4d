import type { BodyStore } from "./body-store.ts";
import type { Database } from "./database.ts";
import { migrateBodies } from "./migrate-bodies.ts";
import { migrateCommits } from "./migrate-commits.ts";
import { FORMAT } from "./schema.ts";

/** Brings a format 1 ledger up to date, in one transaction: a kill leaves it in format 1, for the next to try. */
export function migrate(database: Database, bodies: BodyStore): void {
  const isOld = (): boolean => database.get<{ user_version: number }>("PRAGMA user_version")?.user_version === 1;
  if (!isOld()) return;
  database.durably(() => {
    if (!isOld()) return;
    migrateBodies(database, bodies);
    migrateCommits(database);
    database.exec(`PRAGMA user_version = ${FORMAT}`);
  });
}
