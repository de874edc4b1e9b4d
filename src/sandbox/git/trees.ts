import { type Difference, MODE, type Version } from "../../protocol/git-calls.ts";
import { isWithin } from "../../util/paths.ts";
import { corrupt, unsupported } from "./folder.ts";
import type { Objects } from "./objects.ts";
import { ID_BYTES } from "./pack.ts";

const MAX_DEPTH = 512;
/** A few small trees that repeat each other can name billions of files. */
const MAX_FILES = 500_000;
const SPACE = 32;

export const isPlainName = (name: string): boolean => !/^\.{0,2}$|\//.test(name);

export const isUnder = (path: string, folder: string): boolean => folder === "" || isWithin(path, folder);

/** Steps through a tree's entries, which are in order of `key`. */
class Entries {
  readonly #bytes: Buffer;
  #start = 0;
  #end = 0;

  constructor(objects: Objects, id: string | undefined) {
    this.#bytes = id === undefined ? Buffer.alloc(0) : objects.read(id, "tree");
    this.next();
  }

  get isDone(): boolean {
    return this.#start >= this.#bytes.length;
  }

  next(): void {
    this.#start = this.#end;
    if (this.isDone) return;
    this.#end = this.#bytes.indexOf(0, this.#start) + 1 + ID_BYTES;
    if (this.#end <= this.#start + ID_BYTES || this.#end > this.#bytes.length) corrupt("a tree");
  }

  equals(other: Entries): boolean {
    const length = this.#end - this.#start;
    if (this.isDone || other.isDone || length !== other.#end - other.#start) return false;
    for (let n = 0; n < length; n++) if (this.#bytes[this.#start + n] !== other.#bytes[other.#start + n]) return false;
    return true;
  }

  current(): (Version & { name: string; key: string }) | undefined {
    if (this.isDone) return undefined;
    const space = this.#bytes.indexOf(SPACE, this.#start);
    const written = Number.parseInt(this.#bytes.toString("latin1", this.#start, space), 8);
    const name = this.#bytes.toString("latin1", space + 1, this.#end - ID_BYTES - 1);
    if (!isPlainName(name)) corrupt("a tree");
    const mode = written >> 12 === MODE.file >> 12 ? (written & 0o100 ? MODE.program : MODE.file) : written;
    const id = this.#bytes.toString("hex", this.#end - ID_BYTES, this.#end);
    return { mode, id, name, key: mode === MODE.tree ? `${name}/` : name };
  }
}

export function commitLinks(objects: Objects, id: string): { tree: string; parents: string[] } {
  const text = objects.read(id, "commit").toString("latin1");
  const [, tree = "", parents = ""] = /^tree (\w{40})\n((?:parent \w{40}\n)*)/.exec(text) ?? corrupt(`commit ${id}`);
  return { tree, parents: parents.match(/\w{40}/g) ?? [] };
}

export function findInTree(objects: Objects, tree: string, path: string): Version | undefined {
  let found: Version | undefined = { mode: MODE.tree, id: tree };
  for (const name of path === "" ? [] : path.split("/")) {
    if (found?.mode !== MODE.tree) return undefined;
    const entries: Entries = new Entries(objects, found.id);
    while (!entries.isDone && entries.current()?.name !== name) entries.next();
    found = entries.current();
  }
  return found && { mode: found.mode, id: found.id };
}

/** It opens only the folders that differ. */
export function diffTrees(
  objects: Objects,
  from: string | undefined,
  to: string | undefined,
  under = [""],
): Difference[] {
  const differences: Difference[] = [];
  let held = 0;
  function compare(oldId: string | undefined, newId: string | undefined, prefix: string, depth: number): void {
    if (depth > MAX_DEPTH) unsupported(`A commit with folders more than ${MAX_DEPTH} deep`);
    const [olds, news] = [new Entries(objects, oldId), new Entries(objects, newId)];
    while (!olds.isDone || !news.isDone) {
      if (olds.equals(news)) {
        olds.next();
        news.next();
        continue;
      }
      const [a, b] = [olds.current(), news.current()];
      const old = a && (!b || a.key <= b.key) ? a : undefined;
      const fresh = b && (!a || b.key <= a.key) ? b : undefined;
      if (old) olds.next();
      if (fresh) news.next();
      const path = prefix + (old ?? fresh)?.name;
      const isWanted = under.some((folder) => isUnder(path, folder));
      if ((old ?? fresh)?.mode === MODE.tree) {
        if (isWanted || under.some((folder) => isUnder(folder, path)))
          compare(old?.id, fresh?.id, `${path}/`, depth + 1);
      } else if (isWanted) {
        const [before, after] = [old, fresh].map((entry) => entry && { mode: entry.mode, id: entry.id });
        if (differences.push({ path, before, after }) > MAX_FILES) unsupported(`A commit of over ${MAX_FILES} files`);
        held += path.length;
        objects.folder.budget.admit(held);
      }
    }
  }
  if (from !== to) compare(from, to, "", 0);
  return differences;
}

export function diffLists(from: Map<string, Version>, to: Map<string, Version>): Difference[] {
  const differences: Difference[] = [];
  for (const [path, before] of from) {
    const after = to.get(path);
    if (before.id !== after?.id || before.mode !== after.mode) differences.push({ path, before, after });
  }
  for (const [path, after] of to) if (!from.has(path)) differences.push({ path, before: undefined, after });
  return differences.sort((a, b) => (a.path < b.path ? -1 : 1));
}
