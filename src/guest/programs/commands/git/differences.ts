import { createHash } from "node:crypto";
import {
  type Difference,
  GIT_UNSUPPORTED,
  INDEX,
  MODE,
  NO_ID,
  NOTHING,
  parseConfig,
  type Side,
  WORK,
} from "../../../../protocol/git-calls.ts";
import { type Bytes, fromText, joinPath, refuse, toArray } from "../../system.ts";
import { literally, type Pathspec } from "./pathspec.ts";
import { Repository } from "./repository.ts";
import { contentOf, isGitName, otherFiles, peek } from "./worktree.ts";

/** What a submodule holds beyond its commit. */
export interface Dirt {
  modified: boolean;
  untracked: boolean;
}

export interface FileDifference extends Difference {
  /** Where the new bytes are. Git reads them from the index if the file is clean, or is marked to be skipped. */
  side: Side;
  dirt?: Dirt;
}

/** What does not count as a change to a submodule, in the words of `--ignore-submodules`. */
export type Ignoring = "none" | "untracked" | "dirty" | "all";

export function differences(
  repo: Repository,
  from: Side,
  to: Side,
  paths: Pathspec,
  ignoringAt = ignoringBySettings(repo, "untracked"),
): FileDifference[] {
  const all = repo.call("differences", from, to, paths.under).filter(({ path }) => paths.matches(path));
  if (to !== WORK) return all.map((each) => ({ ...each, side: to }));
  const unstaged = from === INDEX ? all : repo.call("differences", INDEX, WORK, paths.under);
  const staged = new Map(unstaged.map(({ path, before }) => [path, before]));
  return all.flatMap(({ path, before, after }): FileDifference | [] => {
    let side = staged.has(path) ? WORK : INDEX;
    let dirt: Dirt | undefined;
    if (side === WORK && after?.mode === MODE.submodule) {
      const checkout = checkoutAt(repo, path, ignoringAt(path));
      after.id = checkout?.head ?? (staged.get(path) ?? before)?.id ?? NO_ID;
      dirt = checkout?.dirt;
      if (after.id === staged.get(path)?.id) side = INDEX;
    } else if (side === WORK && after && after.mode !== MODE.link) {
      const bytes = contentOf(repo, WORK, path);
      if (bytes !== undefined)
        after.id = createHash("sha1").update(`blob ${bytes.length}\0`).update(toArray(bytes)).digest("hex");
    }
    const isSame = !dirt && before?.id === after?.id && before?.mode === after?.mode;
    return isSame ? [] : { path, before, after, side, dirt };
  });
}

function ignoringBySettings(repo: Repository, byDefault: Ignoring): (path: Bytes) => Ignoring {
  const { config } = repo.facts;
  let declared: Map<string, string> | undefined;
  return (path) => {
    declared ??= new Map(parseConfig(fromText(peek(repo, ".gitmodules"))));
    const [pathKey] = declared.entries().find(([key, value]) => key.endsWith(".path") && value === path) ?? [];
    const key = pathKey?.replace(/path$/, "ignore");
    const own = key && (config.get(key) ?? declared.get(key));
    return (own ?? config.get("diff.ignoresubmodules") ?? byDefault) as Ignoring;
  };
}

export const ignoringForStatus = (repo: Repository, showsUntracked: boolean): ((path: Bytes) => Ignoring) =>
  ignoringBySettings(repo, showsUntracked ? "none" : "untracked");

/** Nothing, if the submodule is not checked out or is wholly ignored. */
function checkoutAt(repo: Repository, path: Bytes, ignoring: Ignoring): { head?: string; dirt?: Dirt } | undefined {
  if (ignoring === "all") return undefined;
  const top = joinPath(repo.facts.top, path);
  const refuseFor = (what: string): never =>
    refuse(`git: in the submodule ${path}: ${what}`, `Leave it out with ':!${path}'.`);
  try {
    const inner = new Repository(repo.process, top, repo.overrides);
    if (inner.facts.top === top)
      return { head: inner.head, dirt: ignoring === "dirty" ? undefined : dirtOf(inner, ignoring) };
  } catch (thrown) {
    const { code, message } = thrown as { code?: string; message: string };
    if (code === GIT_UNSUPPORTED) refuseFor(message);
    throw thrown;
  }
  return repo.call("list", path).some(isGitName) ? refuseFor("A .git that waits in the plan") : undefined;
}

function dirtOf(repo: Repository, ignoring: Ignoring): Dirt | undefined {
  const everything = literally("");
  const showsUntracked = ignoring !== "untracked" && repo.facts.config.get("status.showuntrackedfiles") !== "no";
  const unstaged = differences(repo, INDEX, WORK, everything, ignoringForStatus(repo, showsUntracked));
  const modified =
    unstaged.some(({ before, after, dirt }) => !dirt || dirt.modified || before?.id !== after?.id) ||
    differences(repo, repo.head ?? NOTHING, INDEX, everything).length > 0;
  const untracked =
    showsUntracked &&
    (unstaged.some(({ dirt }) => dirt?.untracked) ||
      otherFiles(repo, everything, { collapse: true }).untracked.length > 0);
  return modified || untracked ? { modified, untracked } : undefined;
}
