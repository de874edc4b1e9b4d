import { INDEX, MODE, type Side } from "../../../../protocol/git-calls.ts";
import { MB } from "../../../../protocol/limits.ts";
import { host } from "../../../kernel.ts";
import { type Bytes, fromText, joinPath, refuse, toText } from "../../system.ts";
import { mergeBases } from "./history.ts";
import { fatal, type Repository, shortRef } from "./repository.ts";

/** An object, and for a file or a folder, where it was found. */
export interface Named {
  id: string;
  place?: { side: Side; path: Bytes; isFolder: boolean };
}

export interface Range {
  tips: string[];
  stops: string[];
}

const USE_DASHES =
  "Use '--' to separate paths from revisions, like this:\n'git <command> [<revision>...] -- [<file>...]'";

export const notARevision = (text: Bytes): Bytes =>
  `ambiguous argument '${text}': unknown revision or path not in the working tree.\n${USE_DASHES}`;

export function fullRefName(repo: Repository, name: Bytes): Bytes | undefined {
  const [, of] = /^(.*)@\{(?:u|upstream)\}$/is.exec(name) ?? [];
  if (of !== undefined) {
    const branch =
      of === "" || of === "HEAD" ? (repo.branch ?? fatal("HEAD does not point to a branch")) : `refs/heads/${of}`;
    return repo.upstreamOf(branch) ?? fatal(`no upstream configured for branch '${shortRef(branch)}'`);
  }
  if (name.includes("@{")) refuse(`git: the reflog, in ${name},`, "Name a commit by its id.");
  const places = ["", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/"].map(
    (prefix) => prefix + (name === "@" ? "HEAD" : name),
  );
  return [...places, `refs/remotes/${name}/HEAD`].find((place) => repo.ref(place));
}

function idNamed(repo: Repository, name: Bytes): string | undefined {
  if (/^[0-9a-f]{40}$/i.test(name)) return name.toLowerCase();
  const ref = fullRefName(repo, name);
  if (ref) return repo.ref(ref);
  if (!/^[0-9a-f]{4,39}$/i.test(name)) return undefined;
  const ids = repo.call("idsStartingWith", name.toLowerCase());
  return ids.length > 1 ? fatal(`short object ID ${name} is ambiguous`) : ids[0];
}

function fileAt(repo: Repository, revision: Bytes, given: Bytes): Named | undefined {
  const path = /^\.\.?(?:\/|$)/.test(given) ? repo.resolvePath(given) : given.replace(/\/+$/, "");
  const side = revision === "" ? INDEX : (commitNamed(repo, revision) ?? fatal(`invalid object name '${revision}'.`));
  const isNormal = path === "" || !/(?:^|\/)\.{0,2}(?:\/|$)/.test(path);
  const found = !isNormal
    ? undefined
    : side === INDEX
      ? repo.call("index", false).find((entry) => entry.path === path && entry.stage === 0)
      : repo.call("find", side, path);
  if (found) return { id: found.id, place: { side, path, isFolder: found.mode === MODE.tree } };
  const where = side === INDEX ? "the index" : `'${revision}'`;
  const isOnDisk = repo.process.files.find(joinPath(repo.facts.top, path), false);
  return fatal(`path '${path}' ${isOnDisk ? "exists on disk, but not" : "does not exist"} in ${where}`);
}

export function resolve(repo: Repository, text: Bytes): Named | undefined {
  if (/^:(?:\/.|[1-3]:)|\^\{\/|\^[@-]/s.test(text)) refuse(`git: the revision ${text}`);
  const [, revision, path] = /^([^:]*):(.*)$/s.exec(text.replace(/^:0:/, ":")) ?? [];
  if (revision !== undefined && path !== undefined) return fileAt(repo, revision, path);
  const [, name = "", steps = ""] = /^([^~^]+)((?:\^\{\w*\}|[~^]\d*)*)$/.exec(text) ?? [];
  let id = name ? idNamed(repo, name) : undefined;
  for (const [, wanted, mark, digits] of steps.matchAll(/\^\{(\w*)\}|([~^])(\d*)/g)) {
    if (id === undefined) break;
    const peeled = repo.peel(id);
    if (wanted === "" || wanted === "object") id = wanted ? peeled.type && id : peeled.id;
    else if (peeled.type !== "commit") return undefined;
    else if (wanted === "tree") return fileAt(repo, peeled.id, "");
    else if (wanted !== undefined && wanted !== "commit") return undefined;
    else {
      const count = wanted ? 0 : Number(digits || 1);
      id = peeled.id;
      if (mark === "^" && count > 0) id = repo.commit(id).parents[count - 1];
      else for (let left = count; left > 0 && id; left--) id = repo.commit(id).parents[0];
    }
  }
  return id === undefined ? undefined : { id };
}

export function commitNamed(repo: Repository, text: Bytes): string | undefined {
  const named = resolve(repo, text);
  if (!named) return undefined;
  const { id, type } = repo.peel(named.id);
  if (type === undefined) fatal(`bad object ${text}`);
  return type === "commit"
    ? id
    : refuse(`git: the ${type} ${text} in place of a commit`, "Name a commit, then -- and a path.");
}

export const splitRange = (text: Bytes): [from: Bytes, dots: string, to: Bytes] | undefined => {
  const [, from, dots, to] = /^([^:]*?)(\.{2,3})([^:]*)$/.exec(text) ?? [];
  return dots && (from || to) ? [from || "HEAD", dots, to || "HEAD"] : undefined;
};

/** Reads `A`, `^A`, `A..B`, `A...B` and `A^!`. */
export function rangeNamed(repo: Repository, text: Bytes): Range | undefined {
  const [from, dots, to] = splitRange(text) ?? [];
  if (from && to) {
    const [a, b] = [commitNamed(repo, from), commitNamed(repo, to)];
    if (!a || !b) return undefined;
    return dots === ".." ? { tips: [b], stops: [a] } : { tips: [a, b], stops: mergeBases(repo, a, b) };
  }
  const id = commitNamed(repo, text.replace(/^\^|\^!$/, ""));
  if (!id) return undefined;
  return text.startsWith("^")
    ? { tips: [], stops: [id] }
    : { tips: [id], stops: text.endsWith("^!") ? repo.commit(id).parents : [] };
}

/** What comes before `--`, and what comes after it if it is there. */
export function splitAtDashes(args: Bytes[]): [Bytes[], Bytes[] | undefined] {
  const at = args.indexOf("--");
  return at < 0 ? [args, undefined] : [args.slice(0, at), args.slice(at + 1)];
}

/** Revisions come first. Without `--`, a path must exist or be a pattern. */
export function sortOperands<Revision>(
  repo: Repository,
  operands: Bytes[],
  paths: Bytes[] | undefined,
  read: (text: Bytes) => Revision | undefined,
): [Revision[], Bytes[]] {
  const exists = (text: Bytes) =>
    repo.process.files.find(text.startsWith("/") ? text : `${repo.facts.top}/${repo.folder}/${text}`, false);
  const revisions: Revision[] = [];
  for (const text of operands) {
    const revision = /^:[!^(/]/.test(text) ? undefined : read(text);
    if (revision === undefined && paths) fatal(`bad revision '${text}'`);
    if (revision === undefined) break;
    if (!paths && exists(text)) fatal(`ambiguous argument '${text}': both revision and filename\n${USE_DASHES}`);
    revisions.push(revision);
  }
  const rest = operands.slice(revisions.length);
  for (const text of rest) if (!/[*?[]|^:/.test(text) && !exists(text)) fatal(notARevision(text));
  return [revisions, paths ?? rest];
}

/** Where a detached head came from, which only the reflog knows. */
export function detachment(repo: Repository): Bytes | undefined {
  const log = host("fs", "peekText", toText(`${repo.facts.gitFolder}/logs/HEAD`), 16 * MB);
  const moves = fromText(typeof log === "string" ? log : "").matchAll(
    /^\w+ (\w+) [^\t\n]*\tcheckout: moving from [^ ]+ to (.*)/gm,
  );
  const [, id, target = ""] = [...moves].at(-1) ?? [];
  if (!id) return undefined;
  const ref = target === "HEAD" || target.includes("@") ? undefined : fullRefName(repo, target);
  const isStill = ref && repo.peel(repo.ref(ref) as string).id === id;
  return `HEAD detached ${id === repo.head ? "at" : "from"} ${isStill ? ref.replace(/^refs\/(?:tags|remotes)\//, "") : repo.abbreviate(id)}`;
}
