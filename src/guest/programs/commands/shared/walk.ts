import { MAX_LINKS, SYMLINK } from "../../../../protocol/file-calls.ts";
import { type Bytes, dirName, joinPath, type Process, quote, quoteValue, SystemError } from "../../system.ts";
import { attempt } from "./operands.ts";

/** Gives the folders that it made. With `parents`, as `mkdir -p`. */
export function makeFolders(process: Pick<Process, "files" | "fail">, path: Bytes, parents = true): Bytes[] {
  const { files } = process;
  const missing = [path];
  if (parents && files.isDirectory(path)) return [];
  for (let up = dirName(path); parents && up !== missing[0] && !files.isDirectory(up); up = dirName(up))
    missing.unshift(up);
  const made: Bytes[] = [];
  for (const folder of missing) {
    if (parents && files.isDirectory(folder)) continue;
    const isMade = attempt(process, `cannot create directory ${quoteValue(folder)}`, () => {
      if (folder !== path && files.find(folder)) throw new SystemError("ENOTDIR");
      files.mkdir(folder);
      return made.push(folder);
    });
    if (!isMade) break;
  }
  return made;
}

/** The paths of a folder's entries. */
export function childrenOf(process: Process, folder: Bytes, problem = "cannot read directory"): Bytes[] {
  const entries = attempt(process, `${problem} ${quote(folder)}`, () => process.files.list(folder));
  return entries?.map(({ name }) => joinPath(folder, name)) ?? [];
}

/** The absolute path with no `.` or `..` in it, and no link if `follow`. `needs` says how much of it must exist. */
export function canonicalPath(
  { files, cwd }: Process,
  path: Bytes,
  needs: "all" | "folder" | "none",
  follow = true,
): Bytes {
  if (path === "") throw new SystemError("ENOENT");
  const pending = path.split("/");
  let [resolved, links] = [path.startsWith("/") ? "/" : cwd, 0];
  for (let name = pending.shift(); name !== undefined; name = pending.shift()) {
    if (name === "..") resolved = dirName(resolved);
    if (name === "" || name === "." || name === "..") continue;
    const next = joinPath(resolved, name);
    const stat = files.find(next, !follow);
    if (stat?.type === SYMLINK && links++ < MAX_LINKS) {
      const target = files.readlink(next);
      pending.unshift(...target.split("/"));
      if (target.startsWith("/")) resolved = "/";
      continue;
    }
    const mayLack =
      needs === "none" ||
      (needs === "folder" && !(stat ?? files.find(next, false)) && (!follow || pending.every((each) => each === "")));
    if (!mayLack) files.stat(pending.length > 0 ? `${next}/` : next);
    resolved = next;
  }
  return resolved;
}

/** Both paths are canonical. */
export function relativePath(from: Bytes, to: Bytes): Bytes {
  const [start = [], end = []] = [from, to].map((path) => path.split("/").filter(Boolean));
  while (start.length > 0 && start[0] === end[0]) for (const names of [start, end]) names.shift();
  return [...start.fill(".."), ...end].join("/") || ".";
}

/** The root keeps its slash. */
export const withoutEndSlashes = (path: Bytes): Bytes => path.replace(/(?<=.)\/+$/, "");

export const isWithin = (path: Bytes, folder: Bytes): boolean => joinPath(path, "").startsWith(joinPath(folder, ""));
