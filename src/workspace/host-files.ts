import fs from "node:fs";
import path from "node:path";
import type { HostFiles } from "./types.ts";

export type Readable = Pick<
  typeof fs,
  `${"exists" | "glob" | "lstat" | "readdir" | "readFile" | "realpath" | "stat"}Sync`
>;

/** Which filesystem has a file, and where that one's `/` lies among the host's paths. */
type Router = (file: string) => [files: Readable, mountPoint: string];

const IF_THERE = { throwIfNoEntry: false } as const;

export function routedFiles(route: Router): HostFiles {
  const at = <Result>(file: string, use: (files: Readable, path: string) => Result): Result => {
    const [files, mountPoint] = route(file);
    return use(files, file.slice(mountPoint.length) || "/");
  };
  const exists = (file: string): boolean => at(file, (files, own) => files.existsSync(own));
  const realPath = (file: string): string =>
    exists(file)
      ? path.resolve(route(file)[1] + at(file, (files, own) => files.realpathSync.native(own)))
      : path.join(realPath(path.dirname(file)), path.basename(file));
  return {
    exists,
    realPath,
    stat: (file) => at(file, (files, own) => files.statSync(own, IF_THERE)),
    lstat: (file) => at(file, (files, own) => files.lstatSync(own, IF_THERE)),
    read: (file) => at(file, (files, own) => files.readFileSync(own)),
    entries: (folder) => at(folder, (files, own) => files.readdirSync(own, { withFileTypes: true })),
    glob: (pattern, folder) => at(folder, (files, cwd) => files.globSync(pattern, { cwd })),
  };
}

export const DISK_FILES = routedFiles(() => [fs, ""]);
