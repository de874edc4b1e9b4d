import { host, load } from "../kernel.ts";

/** Where `require` looks besides the usual places: at registered extensions, and in added folders. */

const USUAL_EXTENSIONS = [".js", ".json", ".node"];

const absolute = (...paths: string[]): string => load<typeof import("node:path")>("node/path").resolve(...paths);

export const globalPaths: string[] = [];

export function readGlobalPaths(env: NodeJS.ProcessEnv): void {
  globalPaths.splice(0, Infinity, ...(env.NODE_PATH ?? "").split(":").filter(Boolean));
}
readGlobalPaths(host("run", "setting").env);

export function searchFolders(request: string, from: string, folders: string[]): string | undefined {
  for (const folder of folders) {
    try {
      return host("module", "resolve", request, from, "require", absolute(folder));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "MODULE_NOT_FOUND") throw error;
    }
  }
  return undefined;
}

/** For a request that `module.paths` lacks. `folders` are those that a script has added to it. */
export function searchFurther(
  request: string,
  from: string,
  folders: string[],
  extensions: string[],
): string | undefined {
  const global = searchFolders(request, from, globalPaths);
  if (global !== undefined) return global;
  const roots = /^(\.\.?(\/|$)|\/)/.test(request) ? [] : [...folders, ...globalPaths];
  const bases = roots.map((root) => absolute(root, request));
  const added = extensions.filter((extension) => !USUAL_EXTENSIONS.includes(extension));
  const endings = [...added, ...added.map((extension) => `/index${extension}`)];
  const candidates = [request, ...bases].flatMap((base) => endings.map((ending) => base + ending));
  for (const candidate of candidates) {
    try {
      return host("module", "resolve", candidate, from, "require");
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code !== "MODULE_NOT_FOUND" && code !== "ERR_PACKAGE_PATH_NOT_EXPORTED") throw error;
    }
  }
  return undefined;
}
