import { digestIn } from "../protocol/changes.ts";
import { nameOf } from "../util/paths.ts";
import { type CommitJournal, TRANSITIONS_PER_ROW, type Transition } from "./commits.ts";
import type { Database } from "./database.ts";
import { TRANSITIONS_SCHEMA } from "./schema.ts";

/** Format 1 kept all the transitions of a journal or a commit in its one row. */
export function migrateCommits(database: Database): void {
  database.exec(`${TRANSITIONS_SCHEMA} ALTER TABLE commits RENAME COLUMN changes TO token`);
  database.exec("ALTER TABLE commits ADD COLUMN byPerson INTEGER");
  const save = (plan: string, token: string, transitions: Transition[]): void => {
    for (let at = 0; at < transitions.length; at += TRANSITIONS_PER_ROW) {
      const body = JSON.stringify(transitions.slice(at, at + TRANSITIONS_PER_ROW));
      database.run("INSERT INTO transitions VALUES (?, ?, ?, ?)", plan, token, at, body);
    }
  };
  for (const { plan, token } of database.all<{ plan: string; token: string }>("SELECT * FROM commits")) {
    save(plan, "", withOrigins(JSON.parse(token)));
  }
  database.run(
    `UPDATE commits SET token = '', byPerson = plan IN (SELECT plan FROM audit WHERE kind = 'commit' AND actor = 'person')`,
  );
  for (const { body } of database.all<{ body: string }>("SELECT body FROM journal")) {
    const { transitions, ...heading } = JSON.parse(body) as CommitJournal;
    save(heading.plan, heading.token, transitions);
    database.run("UPDATE journal SET body = ? WHERE plan = ?", JSON.stringify(heading), heading.plan);
  }
}

/**
 * Format 1 did not record which file each one was. It saved no bytes that stayed on the disk, at their own path or at
 * another, so an undo has to be told where those are.
 */
function withOrigins(transitions: Transition[]): Transition[] {
  const files = transitions.filter(({ after }) => after?.type === "file");
  const unclaimed = new Set(transitions.filter(({ before }) => before?.type === "file"));
  const pair = (keyOf: (path: string, digest: string | undefined) => string | undefined, keepsBytes: boolean): void => {
    const sources = Map.groupBy(unclaimed, ({ path, before }) => keyOf(path, digestIn(before)));
    for (const file of files) {
      const source = file.from === undefined ? sources.get(keyOf(file.path, digestIn(file.after)))?.shift() : undefined;
      if (source?.before?.type !== "file") continue;
      unclaimed.delete(source);
      Object.assign(file, { from: source.path, kept: keepsBytes ? source.before.size : 0, retimed: true });
    }
  };
  pair((path, digest) => `${digest}/${path}`, true);
  pair((path, digest) => `${digest}/${nameOf(path)}`, true);
  pair((_, digest) => digest, true);
  pair((path) => path, false);
  return transitions;
}
