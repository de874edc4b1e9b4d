/** Raise it with any change that an older release would misread, and migrate. docs/ledger.md describes the tables. */
export const FORMAT = 2;

/** A plan's id is this many hex digits. It is part of the format, since a lease's name ends with one. */
export const ID_LENGTH = 12;

export const STORE_SCHEMA = `
CREATE TABLE bodies (id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, size INTEGER NOT NULL, file TEXT, bytes BLOB);
CREATE INDEX bodies_in_files ON bodies (file, size) WHERE file IS NOT NULL;
CREATE TABLE holds (holder TEXT NOT NULL, body INTEGER NOT NULL, PRIMARY KEY (holder, body)) WITHOUT ROWID;
CREATE INDEX holds_by_body ON holds (body);
CREATE TABLE leases (name TEXT PRIMARY KEY, takenAt INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE trash (file TEXT PRIMARY KEY) WITHOUT ROWID;
`;

export const TRANSITIONS_SCHEMA = `
CREATE TABLE transitions (plan TEXT NOT NULL, token TEXT NOT NULL, first INTEGER NOT NULL, body TEXT NOT NULL);
CREATE UNIQUE INDEX transitions_in_order ON transitions (plan, token, first);
`;

export const SCHEMA = `${STORE_SCHEMA}${TRANSITIONS_SCHEMA}
CREATE TABLE audit (
  seq INTEGER PRIMARY KEY, at INTEGER NOT NULL, kind TEXT NOT NULL, actor TEXT NOT NULL, authority TEXT NOT NULL,
  action TEXT, risk INTEGER, resource TEXT, rule TEXT, reason TEXT, outcome TEXT, plan TEXT, count INTEGER,
  run TEXT, digest TEXT, usage TEXT, result TEXT
);
CREATE TABLE memory (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE policies (hash TEXT PRIMARY KEY, spec TEXT NOT NULL);

CREATE TABLE steps (seq INTEGER PRIMARY KEY AUTOINCREMENT, log TEXT NOT NULL, body TEXT NOT NULL);
CREATE INDEX steps_by_log ON steps (log);
CREATE TABLE plans (
  seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, workbench TEXT NOT NULL, log TEXT NOT NULL,
  position INTEGER NOT NULL, actor TEXT NOT NULL, title TEXT NOT NULL, policy TEXT NOT NULL, status TEXT NOT NULL,
  decided INTEGER NOT NULL, createdAt INTEGER NOT NULL, shownAt INTEGER, closedAt INTEGER, successor TEXT, tally TEXT
);
CREATE INDEX plans_by_workbench ON plans (workbench, status);
CREATE TABLE decisions (
  seq INTEGER PRIMARY KEY AUTOINCREMENT, workbench TEXT NOT NULL, plan TEXT NOT NULL, status TEXT NOT NULL,
  successor TEXT, rejected TEXT
);
CREATE INDEX decisions_by_workbench ON decisions (workbench);

CREATE TABLE journal (plan TEXT PRIMARY KEY, phase TEXT NOT NULL, body TEXT NOT NULL);
CREATE TABLE commits (plan TEXT PRIMARY KEY, token TEXT NOT NULL, byPerson INTEGER);
CREATE TABLE effects (seq INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, plan TEXT NOT NULL, state TEXT NOT NULL, result TEXT);
`;
