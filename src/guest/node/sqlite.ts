import { refusing } from "./shared/refusing.ts";
import { keepNames } from "./shared/show.ts";
import { invalidType, pathOf } from "./sqlite/checks.ts";
import { Connection } from "./sqlite/connection.ts";
import { connectionOf, DatabaseSync, NO_SESSIONS, WRITABLE } from "./sqlite/database.ts";
import { c, lending } from "./sqlite/engine.ts";
import { StatementSync } from "./sqlite/statement.ts";

interface BackupOptions {
  source?: string;
  target?: string;
  rate?: number;
  progress?(pages: { totalPages: number; remainingPages: number }): void;
}

/** Each list of names counts up from 0. */
const CONSTANTS = [
  "CHANGESET_OMIT CHANGESET_REPLACE CHANGESET_ABORT",
  "- CHANGESET_DATA CHANGESET_NOTFOUND CHANGESET_CONFLICT CHANGESET_CONSTRAINT CHANGESET_FOREIGN_KEY",
  "OK DENY IGNORE",
  `COPY CREATE_INDEX CREATE_TABLE CREATE_TEMP_INDEX CREATE_TEMP_TABLE CREATE_TEMP_TRIGGER CREATE_TEMP_VIEW
    CREATE_TRIGGER CREATE_VIEW DELETE DROP_INDEX DROP_TABLE DROP_TEMP_INDEX DROP_TEMP_TABLE DROP_TEMP_TRIGGER
    DROP_TEMP_VIEW DROP_TRIGGER DROP_VIEW INSERT PRAGMA READ SELECT TRANSACTION UPDATE ATTACH DETACH ALTER_TABLE
    REINDEX ANALYZE CREATE_VTABLE DROP_VTABLE FUNCTION SAVEPOINT RECURSIVE`,
];

keepNames({ DatabaseSync, StatementSync });

const constants = Object.fromEntries(
  CONSTANTS.flatMap((names) =>
    names.split(/\s+/).flatMap((name, value) => (name === "-" ? [] : [[`SQLITE_${name}`, value]])),
  ),
);

async function backup(database: DatabaseSync, path: unknown, options: BackupOptions = {}): Promise<number> {
  if (!(database instanceof DatabaseSync)) throw invalidType('The "sourceDb" argument must be an object.');
  const { source = "main", target = "main", rate = 100, progress } = options;
  const from = connectionOf(database);
  const to = new Connection(pathOf(path), WRITABLE);
  const copy = lending(target, (toName) =>
    lending(source, (fromName) => c.backup_init(to.handle, toName, from.handle, fromName)),
  );
  try {
    if (copy === 0) throw to.error();
    return copyPages(to, copy, rate, progress);
  } finally {
    to.close();
  }
}

function copyPages(to: Connection, copy: number, rate: number, progress: BackupOptions["progress"]): number {
  try {
    while (c.backup_step(copy, rate || -1) === 0) {
      progress?.({ totalPages: c.backup_pagecount(copy), remainingPages: c.backup_remaining(copy) });
    }
    return c.backup_pagecount(copy);
  } finally {
    // It gives the code of a step that failed.
    to.call(() => c.backup_finish(copy));
  }
}

export default { DatabaseSync, StatementSync, Session: refusing("sqlite.Session", NO_SESSIONS), constants, backup };
