import type { Database } from "./database.ts";

/** What agents remember: JSON values by key. A write survives the process as soon as it returns. */
export class Memory {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  get(key: string): unknown {
    const row = this.#database.get<{ value: string }>("SELECT value FROM memory WHERE key = ?", key);
    return row && JSON.parse(row.value);
  }

  put(key: string, value: unknown): void {
    this.#database.run(
      "INSERT INTO memory VALUES (?, ?) ON CONFLICT DO UPDATE SET value = excluded.value",
      key,
      JSON.stringify(value ?? null),
    );
  }

  delete(key: string): void {
    this.#database.run("DELETE FROM memory WHERE key = ?", key);
  }
}
