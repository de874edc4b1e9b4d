import { posix } from "node:path";
import { LRUCache } from "lru-cache";
import { DIRECTORY, FILE } from "../../protocol/file-calls.ts";
import { type GitCalls, MODE, NOTHING } from "../../protocol/git-calls.ts";
import { Errno, quietly } from "../fs/errno.ts";
import { type Inode, inWorkspace } from "../fs/inode.ts";
import { ownSettings } from "./config.ts";
import { type Budget, fatal, fromByteString, GitFolder, toByteString, unsupported } from "./folder.ts";
import { type Reader, Repository } from "./repository.ts";
import { isPlainName } from "./trees.ts";

const MAX_PATHS = 10_000;

/** Every argument is the guest's, and may be anything. */
function text(value: unknown): string {
  if (typeof value !== "string" || value.length > 4096 || value.includes("\0") || /[\u0100-\uffff]/.test(value))
    throw new TypeError("Expected a name.");
  return value;
}

function path(value: unknown): string {
  const given = text(value);
  if (given !== "" && !given.split("/").every(isPlainName)) throw new TypeError("Expected a path in normal form.");
  return given;
}

function hex(value: unknown): string {
  if (!/^[0-9a-f]{4,40}$/.test(text(value))) throw new TypeError("Expected an id.");
  return text(value);
}

/** The nearest repository that the disk has at or above `cwd`, inside the workspace. */
function discover({ view }: Reader, cwd: string, budget: Budget): [GitFolder, top: string] {
  const start = quietly(() => view.paths.locate(cwd, true).inode);
  for (let at: Inode | undefined = start; at && inWorkspace(at.path); at = at.parent) {
    if (at.type !== DIRECTORY || !view.guard.shows(at)) continue;
    const top = new GitFolder(view.disk, at.path, budget);
    const type = (top.stat(".git")?.mode ?? 0) >> 12;
    if (type === 0) continue;
    const own = posix.join(at.path, ".git");
    if (type === DIRECTORY) return [new GitFolder(view.disk, own, budget), at.path];
    // A submodule's folder must name this one in turn, or any `.git` file could give another repository's paths new names.
    const target = type === FILE ? /^gitdir: ([^/][^\r\n]*)/.exec(top.text(".git"))?.[1] : undefined;
    const place = posix.join(at.path, fromByteString(target ?? "."));
    if (!place.startsWith("..") && place.includes(".git/modules/")) {
      const folder = new GitFolder(view.disk, place, budget);
      const worktree = new Map(ownSettings(folder)).get("core.worktree") ?? ".";
      if (posix.join(place, fromByteString(worktree)) === at.path) return [folder, at.path];
    }
    unsupported("A linked worktree, or any repository whose .git leads elsewhere,");
  }
  return fatal("not a git repository (or any of the parent directories): .git");
}

export function gitService(reader: Reader, budget: Budget): GitCalls {
  // A guest may go back and forth between two, and must not pay for their indexes each time.
  const recent = new LRUCache<string, Repository>({ max: 2 });
  let opened: Repository | undefined;
  const repository = (): Repository => opened ?? fatal("no repository is open");
  const isShown = (entry: { path: string }): boolean => repository().worktree.allows("fs.list", entry.path);

  const calls: GitCalls = {
    open(cwd) {
      const [folder, top] = discover(reader, fromByteString(text(cwd)), budget);
      // To read these is to be let into the repository: its messages, its authors and its refs.
      for (const name of ["HEAD", "index"]) reader.view.guard.ask("fs.read", `${folder.path}/${name}`);
      opened = recent.get(folder.path) ?? new Repository(reader, folder, top);
      recent.set(folder.path, opened);
      return opened.facts;
    },
    object(id) {
      const { type, bytes } = repository().objects.find(hex(id)) ?? {};
      if (!type || !bytes) return undefined;
      return { type, text: type === "commit" || type === "tag" ? bytes.toString("latin1") : "" };
    },
    idsStartingWith: (prefix) => repository().objects.idsStartingWith(hex(prefix)),
    abbreviate: (id, length) =>
      repository().objects.abbreviate(hex(id), length === undefined ? undefined : Math.max(4, Number(length) || 0)),
    differences(from, to, under) {
      if (!Array.isArray(under) || under.length > MAX_PATHS)
        throw new TypeError(`Expected at most ${MAX_PATHS} paths.`);
      return repository().differences(text(from), text(to), Array.from(under, path)).filter(isShown);
    },
    find(commit, file) {
      const found = repository().find(hex(commit), path(file));
      if (!found || isShown({ path: file })) return found;
      return found.mode === MODE.tree && calls.differences(NOTHING, commit, [file]).length > 0 ? found : undefined;
    },
    index: (conflictsOnly) =>
      [...repository().staged.values()]
        .flat()
        .filter((entry) => (!conflictsOnly || entry.stage > 0) && isShown(entry))
        .map(({ path, mode, id, stage }) => ({ path, mode, id, stage })),
    content: (side, file, insist) => repository().content(text(side), path(file), insist === true),
    list: (folder) => repository().worktree.list(path(folder)),
  };
  return Object.fromEntries(
    Object.entries(calls).map(([name, call]) => [name, wordingFailures(call)]),
  ) as unknown as GitCalls;
}

function wordingFailures(call: (...args: unknown[]) => unknown): typeof call {
  return (...args) => {
    try {
      return call(...args);
    } catch (thrown) {
      if (!(thrown instanceof Errno)) throw thrown;
      return fatal(toByteString(thrown.reason ?? `a file cannot be read (${thrown.errno})`));
    }
  };
}
