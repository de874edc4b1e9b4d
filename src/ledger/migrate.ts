import type { BodyStore } from "./body-store.ts";
import type { Database } from "./database.ts";
import { migrateCommits } from "./migrate-commits.ts";
import { FORMAT, STORE_SCHEMA } from "./schema.ts";

/** Brings a format 1 ledger up to date, in one transaction. */
export function migrate(database: Database, bodies: BodyStore): void {
  const isOld = (): boolean => database.get<{ user_version: number }>("PRAGMA user_version")?.user_version === 1;
  if (!isOld()) return;
  database.durably(() => {
    if (!isOld()) return;
    database.exec(`${STORE_SCHEMA} PRAGMA user_version = ${FORMAT}`);
    migrateCommits(database, bodies);
  });
}
