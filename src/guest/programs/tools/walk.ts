import fs from "node:fs";
import ignore from "ignore";
import { GUEST_ROOT } from "../../../protocol/changes.ts";
import { messageOf } from "../../../protocol/errors.ts";
import { MB } from "../../../protocol/limits.ts";
import { host } from "../../kernel.ts";
import { type IgnoreFile, isIgnored } from "../gitignore.ts";
import { allows } from "./paths.ts";

export interface Found {
  /** Absolute. */
  path: string;
  /** From the folder that is searched. */
  relative: string;
  isFile: boolean;
  isDirectory: boolean;
}

/** A file or folder that cannot be read is noted in `skipped`, and the search goes on. */
export function attempt<Result>(name: string, skipped: string[], read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    skipped.push(`${name} (${(error as NodeJS.ErrnoException).code ?? messageOf(error)})`);
    return undefined;
  }
}

function rulesIn(folder: string): IgnoreFile[] {
  const file = `${folder}/.gitignore`;
  const text = host("fs", "peekText", file, MB);
  return typeof text === "string" ? [{ base: `${folder}/`, patterns: ignore({ ignorecase: false }).add(text) }] : [];
}

/** The rules of the folders above `start`, but for those that ignore it: whoever names a folder wants it searched. */
function rulesAbove(start: string): IgnoreFile[] {
  const rules: IgnoreFile[] = [];
  for (let folder = start; folder.startsWith(`${GUEST_ROOT}/`); ) {
    folder = folder.slice(0, folder.lastIndexOf("/"));
    rules.push(...rulesIn(folder));
  }
  return rules.filter((one) => !isIgnored([one], `${start}/`));
}

function entriesOf(folder: string): fs.Dirent[] {
  return fs.readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** Everything under `start`, a real path, in order of name. It leaves out `.git` and what git ignores, and follows no link. */
export function* walk(start: string, skipped: string[]): Generator<Found> {
  const prefix = start === "/" ? 1 : start.length + 1;
  function* visit(folder: string, entries: fs.Dirent[], inherited: IgnoreFile[]): Generator<Found> {
    const rules = entries.some(({ name }) => name === ".gitignore") ? [...rulesIn(folder), ...inherited] : inherited;
    for (const entry of entries) {
      const path = `${folder}/${entry.name}`;
      const isDirectory = entry.isDirectory();
      if (entry.name === ".git" || isIgnored(rules, isDirectory ? `${path}/` : path)) continue;
      const relative = path.slice(prefix);
      yield { path, relative, isFile: entry.isFile(), isDirectory };
      if (!isDirectory || !allows("fs.list", path)) continue;
      yield* visit(path, attempt(relative, skipped, () => entriesOf(path)) ?? [], rules);
    }
  }
  yield* visit(start.slice(0, prefix - 1), entriesOf(start), rulesAbove(start));
}
