import { host, load } from "../kernel.ts";

/** Where `require` looks besides the usual places: in added folders, and in those of `NODE_PATH`. */

const absolute = (...paths: string[]): string => load<typeof import("node:path")>("node/path").resolve(...paths);

export const globalPaths: string[] = [];

export function readGlobalPaths(env: NodeJS.ProcessEnv): void {
  globalPaths.splice(0, Infinity, ...(env.NODE_PATH ?? "").split(":").filter(Boolean));
}
readGlobalPaths(host("run", "setting").env);

export function searchFolders(
  request: string,
  from: string,
  folders: string[],
  endings?: string[],
): string | undefined {
  for (const folder of folders) {
    try {
      return host("module", "resolve", request, from, "require", endings, absolute(folder));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "MODULE_NOT_FOUND") throw error;
    }
  }
  return undefined;
}
