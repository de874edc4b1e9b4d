import { LRUCache } from "lru-cache";
import { type Difference, MODE, type Version } from "../../protocol/git-calls.ts";
import { MB } from "../../protocol/limits.ts";
import { blobId } from "../../util/digest.ts";
import { type Fingerprint, fingerprint, similarity } from "../../util/similarity.ts";
import type { Objects } from "./objects.ts";
import { commitLinks, diffTrees } from "./trees.ts";

const EMPTY_BLOB = blobId(new Uint8Array());
const RENAME_SHARE = 0.5;

/**
 * What the history says belongs to a path that one actor may not read, though it stands under another name: a copy of
 * any of its versions, or any version of a file that was renamed to it or from it. It only grows, so a search that a
 * deadline cut short goes on in the next run.
 */
export class Secrets {
  /** These two give the guarded paths. */
  readonly #byId = new Map<string, Set<string>>();
  readonly #byPath = new Map<string, Set<string>>();
  readonly #searched = new Set<string>();
  readonly #pending = new Set<string>();
  readonly #renames = new Map<string, [string, string]>();
  readonly #isGuarded: (path: string) => boolean;
  #hasLearned = false;

  constructor(isGuarded: (path: string) => boolean) {
    this.#isGuarded = isGuarded;
  }

  /** How many facts it holds. */
  get size(): number {
    return this.#byId.size + this.#byPath.size + this.#searched.size + this.#renames.size;
  }

  ownersOf(path: string, id: string): string[] {
    if (this.#hasLearned) this.#followRenames();
    return id === EMPTY_BLOB ? [] : [...(this.#byId.get(id) ?? []), ...(this.#byPath.get(path) ?? [])];
  }

  /** Takes in every commit that `tips` lead to. */
  search(objects: Objects, tips: string[], shallow: Set<string>): void {
    for (const tip of tips) if (!this.#searched.has(tip)) this.#pending.add(tip);
    for (const id of this.#pending) {
      // One that an earlier run met may have been pruned since.
      if (objects.find(id)?.type === "commit") {
        const { tree, parents } = commitLinks(objects, id);
        const known = shallow.has(id) ? [] : parents;
        // Against each parent, since a merge can move a whole history into a guarded folder.
        const bases = known.length > 0 ? known.map((parent) => commitLinks(objects, parent).tree) : [undefined];
        for (const base of bases) this.learn(objects, diffTrees(objects, base, tree));
        for (const parent of known) if (!this.#searched.has(parent)) this.#pending.add(parent);
        if (!shallow.has(id)) this.#searched.add(id);
      }
      this.#pending.delete(id);
    }
  }

  learn(objects: Objects, differences: Difference[]): void {
    this.#hasLearned = true;
    const guarded = new Set(differences.filter(({ path }) => this.#isGuarded(path)));
    for (const { path, before, after } of guarded) {
      for (const version of [before, after]) if (version) add(this.#byId, version.id, [path]);
    }
    const prints = new LRUCache<string, Fingerprint>({ maxSize: 8 * MB, sizeCalculation: ({ size }) => size + 1 });
    function printOf({ id }: Version): Fingerprint {
      const print = prints.get(id) ?? fingerprint(objects.find(id)?.bytes.toString("latin1") ?? "");
      prints.set(id, print);
      return print;
    }
    const isFile = (version: Version | undefined): boolean =>
      version !== undefined && version.mode !== MODE.submodule && version.id !== EMPTY_BLOB;
    const gone = differences.filter(({ before, after }) => isFile(before) && !after);
    const come = differences.filter(({ before, after }) => isFile(after) && !before);
    const [guardedCome, sources] = [
      come.filter((each) => guarded.has(each)),
      Map.groupBy(gone, ({ before }) => before?.id),
    ];
    for (const to of come) {
      const [from, ...others] = sources.get(to.after?.id) ?? [];
      if (from && others.length === 0) this.#renames.set(`${from.path}\0${to.path}`, [from.path, to.path]);
    }
    for (const from of gone) {
      for (const to of guarded.has(from) ? come : guardedCome) {
        if (guarded.has(from) && guarded.has(to)) continue;
        objects.folder.budget.tick();
        if (similarity(printOf(from.before as Version), printOf(to.after as Version)) < RENAME_SHARE) continue;
        const [secret, other] = guarded.has(from) ? [from, to] : [to, from];
        add(this.#byPath, other.path, [secret.path]);
      }
    }
  }

  /** Carries what is known of a name to the names that its file had before and after. */
  #followRenames(): void {
    this.#hasLearned = false;
    for (let grew = this.#byPath.size > 0; grew; ) {
      grew = false;
      for (const [a, b] of this.#renames.values()) {
        grew = add(this.#byPath, a, this.#byPath.get(b) ?? []) || grew;
        grew = add(this.#byPath, b, this.#byPath.get(a) ?? []) || grew;
      }
    }
  }
}

/** Says whether any was new. */
function add(owners: Map<string, Set<string>>, key: string, paths: Iterable<string>): boolean {
  const before = owners.get(key)?.size ?? 0;
  for (const path of paths) owners.set(key, (owners.get(key) ?? new Set<string>()).add(path));
  return (owners.get(key)?.size ?? 0) > before;
}
