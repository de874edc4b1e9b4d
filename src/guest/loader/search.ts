import { host, load } from "../kernel.ts";

/** Where `require` looks once the usual places have failed: at registered extensions, and in added folders. */

const USUAL_EXTENSIONS = [".js", ".json", ".node"];

export const globalPaths: string[] = [];

export function readGlobalPaths(env: NodeJS.ProcessEnv): void {
  globalPaths.splice(0, Infinity, ...(env.NODE_PATH ?? "").split(":").filter(Boolean));
}
readGlobalPaths(host("run", "setting").env);

export function searchFurther(
  request: string,
  from: string,
  folders: string[],
  extensions: string[],
): string | undefined {
  const roots = /^(\.\.?(\/|$)|\/)/.test(request) ? [] : [...folders, ...globalPaths];
  const bases = roots.map((root) => load<typeof import("node:path")>("node/path").resolve(root, request));
  const added = extensions.filter((extension) => !USUAL_EXTENSIONS.includes(extension));
  const endings = ["", ...added, ...added.map((extension) => `/index${extension}`)];
  const candidates = [request, ...bases].flatMap((base) => endings.map((ending) => base + ending));
  for (const candidate of candidates.slice(1)) {
    try {
      return host("module", "resolve", candidate, from, "require");
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code !== "MODULE_NOT_FOUND" && code !== "ERR_PACKAGE_PATH_NOT_EXPORTED") throw error;
    }
  }
  return undefined;
}
