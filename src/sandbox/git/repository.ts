import { LRUCache } from "lru-cache";
import type { Gate } from "../../gate/types.ts";
import {
  type Difference,
  INDEX,
  MAX_INDIRECTIONS,
  MODE,
  NOTHING,
  type RepositoryFacts,
  type Side,
  type Version,
  WORK,
} from "../../protocol/git-calls.ts";
import { asBuffer } from "../../util/bytes.ts";
import { childOf } from "../../util/paths.ts";
import type { View } from "../fs/view.ts";
import { readFacts } from "./facts.ts";
import { fatal, fromByteString, type GitFolder } from "./folder.ts";
import { readIndex, type Staged } from "./index-file.ts";
import { Objects } from "./objects.ts";
import { Secrets } from "./secrets.ts";
import { commitLinks, diffLists, diffTrees, findInTree, isUnder } from "./trees.ts";
import { Worktree } from "./worktree.ts";

export interface Reader {
  view: View;
  gate: Gate;
  actor: string;
}

/** A larger search starts again in the next run. */
const MAX_KEPT_FACTS = 500_000;
/** What each policy's actors must not see, kept from run to run, since finding it takes the whole history. */
const searches = new WeakMap<Gate, LRUCache<string, Secrets>>();

/** A repository as one actor may see it. A file's bytes leave only through `content`. */
export class Repository {
  readonly facts: RepositoryFacts;
  readonly objects: Objects;
  readonly worktree: Worktree;
  readonly #reader: Reader;
  #staged: Map<string, Staged[]> | undefined;
  #secrets: Secrets | undefined;

  constructor(reader: Reader, folder: GitFolder, top: string) {
    this.#reader = reader;
    this.facts = readFacts(reader.view, folder, top);
    this.objects = new Objects(folder);
    this.worktree = new Worktree(reader.view, top, folder, this.facts.config);
  }

  /** A path in conflict has an entry for each stage. */
  get staged(): Map<string, Staged[]> {
    this.#staged ??= Map.groupBy(readIndex(this.objects.folder), ({ path }) => path);
    return this.#staged;
  }

  differences(from: Side, to: Side, under: string[]): Difference[] {
    if ([from, to].some((side) => side === INDEX || side === WORK)) {
      return diffLists(this.#files(from, under), this.#files(to, under));
    }
    return diffTrees(this.objects, this.#treeOf(from), this.#treeOf(to), under);
  }

  find(side: Side, path: string): Version | undefined {
    if (side === INDEX) return this.staged.get(path)?.find(({ stage }) => stage === 0);
    const tree = this.#treeOf(side);
    return tree === undefined ? undefined : findInTree(this.objects, tree, path);
  }

  /** A guest names a commit and a path, never a tree or a blob, so the path that the gate judges is the true one. */
  content(side: Side, path: string, insist: boolean): string | undefined {
    const mayRead = (each: string): boolean => {
      if (insist) this.#reader.view.guard.ask("fs.read", this.worktree.workspacePath(each));
      return this.worktree.allows("fs.read", each);
    };
    if (!mayRead(path)) return undefined;
    if (side === WORK) {
      // As for `git blame`, a file that is insisted on is read even if the index says not to look at it.
      const entry = insist ? undefined : this.staged.get(path)?.[0];
      if (entry && this.worktree.skips(entry)) return undefined;
      if (entry?.isAssumed) return this.content(INDEX, path, false);
      const bytes = this.worktree.read(path);
      return bytes && asBuffer(bytes).toString("latin1");
    }
    const { id, mode } = this.find(side, path) ?? fatal(`path '${path}' does not exist in '${side}'`);
    if (mode === MODE.submodule) return `Subproject commit ${id}\n`;
    if (!this.worktree.hasOnDisk(path, id)) {
      const owners = this.#secretsOf(side).ownersOf(path, id);
      // A refusal would name the guarded path, which the actor may not even be allowed to know of.
      if (!owners.every((owner) => this.worktree.allows("fs.read", owner))) {
        return insist
          ? fatal(`'${path}' is withheld: it is a copy or a rename of a file that you may not read`)
          : undefined;
      }
    }
    return this.objects.read(id, "blob").toString("latin1");
  }

  /** A commit, never a tree: a folder's tree taken for the top would give its files other names. */
  #treeOf(side: Side): string | undefined {
    return side === NOTHING ? undefined : commitLinks(this.objects, side).tree;
  }

  #files(side: Side, under: string[]): Map<string, Version> {
    const files = new Map<string, Version>();
    if (side !== INDEX && side !== WORK) {
      for (const { path, after } of this.differences(NOTHING, side, under)) files.set(path, after as Version);
      return files;
    }
    for (const [path, entries] of this.staged) {
      const entry = entries[0] as Staged;
      if (!under.some((folder) => isUnder(path, folder))) continue;
      const { mode, id, stage, isIntended } = entry;
      const version = side === WORK ? this.worktree.version(entry) : stage > 0 || isIntended ? undefined : { mode, id };
      if (version) files.set(path, version);
    }
    return files;
  }

  #commitAt(value: string | undefined): string | undefined {
    for (let links = 0; value !== undefined && links < MAX_INDIRECTIONS; links++) {
      const object = this.objects.find(value);
      if (object?.type === "commit") return value;
      value = object
        ? /^object (\w+)/.exec(object.bytes.toString("latin1", 0, 47))?.[1]
        : this.facts.refs.get(value.slice("ref: ".length));
    }
    return undefined;
  }

  #secretsOf(side: Side): Secrets {
    const { objects, facts } = this;
    if (!this.#secrets) {
      const secrets = keptSecrets(this.#reader, this.worktree.workspacePath(""));
      secrets.search(
        objects,
        [...facts.refs.values()].flatMap((value) => this.#commitAt(value) ?? []),
        facts.shallow,
      );
      secrets.learn(objects, this.differences(this.#commitAt(facts.refs.get("HEAD")) ?? NOTHING, INDEX, [""]));
      this.#secrets = secrets;
    }
    // No ref need lead to the commit that was named.
    if (side !== INDEX) this.#secrets.search(objects, [side], facts.shallow);
    return this.#secrets;
  }
}

/** It holds on to nothing of the run. */
function keptSecrets({ gate, actor, view }: Reader, top: string): Secrets {
  const kept =
    searches.get(gate) ??
    new LRUCache<string, Secrets>({ max: 4, maxSize: MAX_KEPT_FACTS, sizeCalculation: ({ size }) => size + 1 });
  searches.set(gate, kept);
  const key = JSON.stringify([actor, view.disk.root, top]);
  const secrets = kept.get(key) ?? new Secrets(guardedBy(gate, actor, top));
  // A value is measured only when it comes in.
  kept.delete(key);
  kept.set(key, secrets);
  return secrets;
}

function guardedBy(gate: Gate, actor: string, top: string): (path: string) => boolean {
  return (path) =>
    gate.check({ actor, action: "fs.read", resource: childOf(top, fromByteString(path)) }).verdict !== "allow";
}
