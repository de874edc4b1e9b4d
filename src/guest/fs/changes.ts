import { O_CREAT, O_TRUNC, type Target } from "../../protocol/file-calls.ts";
import { host } from "../kernel.ts";
import { isFailed, paths } from "./common.ts";
import { current } from "./cwd.ts";

/** Turns this process's own file calls into the events that inotify would give. */

export type ChangeListener = (type: "rename" | "change", path: string) => void;

/** With links resolved, except in the last name unless it is `followed`. */
export function located(path: string, followed: boolean): string {
  const real = followed && host("fs", "realpath", path);
  if (typeof real === "string") return real;
  const { basename, dirname, join } = paths();
  return path === "/" ? path : join(located(dirname(path), true), basename(path));
}

function everythingIn(path: string): string[] {
  const entries = host("fs", "allows", "fs.list", path) && host("fs", "readdir", path);
  const inside = typeof entries === "string" && entries !== "" ? entries.split("/") : [];
  return [
    ...inside.flatMap((entry) =>
      entry[0] === "4" ? everythingIn(`${path}/${entry.slice(1)}`) : `${path}/${entry.slice(1)}`,
    ),
    path,
  ];
}

/** What a call will have done if it succeeds. */
function changesOf(name: string, args: unknown[]): Parameters<ChangeListener>[] {
  const named = (...all: unknown[]): Parameters<ChangeListener>[] =>
    all.map((path) => ["rename", located(path as string, false)]);
  const written = (target: Target, mayCreate: boolean, changes: boolean): Parameters<ChangeListener>[] => {
    const given = typeof target === "number" ? current.opened.get(target) : target;
    if (given === undefined) return [];
    const path = located(given, true);
    const isNew = mayCreate && typeof target === "string" && isFailed(host("fs", "stat", path, true));
    return [
      ...(isNew ? named(path) : []),
      ...(changes && !(isNew && name === "open") ? [["change", path] as ["change", string]] : []),
    ];
  };
  const [first, second] = args as [string, string];
  if (name === "rename") return named(first, second);
  if (name === "symlink") return named(second);
  if (name === "removeTree") return named(...everythingIn(first));
  if (["mkdir", "unlink", "rmdir"].includes(name)) return named(first);
  if (name === "open") return written(first, (Number(second) & O_CREAT) !== 0, (Number(second) & O_TRUNC) !== 0);
  if (name === "writeFile" || name === "copyFile") return written(name === "copyFile" ? second : first, true, true);
  return ["write", "truncate", "chmod", "utimes"].includes(name) ? written(first, false, true) : [];
}

/** Makes a file call, and tells `listener` at once what it changed. */
export function observe(name: string, args: unknown[], call: () => unknown, listener: ChangeListener): unknown {
  const changes = changesOf(name, args);
  const answer = call();
  if (isFailed(answer) || answer === false) return answer;
  for (const change of changes) listener(...change);
  return answer;
}
