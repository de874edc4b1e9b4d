import { DIRECTORY, FILE } from "../../../protocol/file-calls.ts";
import type { Bytes } from "./bytes.ts";

/** The shell's programs seem to be files in the usual folders, so that `[ -x "$(command -v sed)" ]` holds. */

const FOLDERS = ["/bin", "/usr/bin"];
let programs: ReadonlySet<Bytes> = new Set();

export function installPrograms(names: Iterable<Bytes>): void {
  programs = new Set(names);
}

export function isProgram(path: Bytes): boolean {
  const slash = path.lastIndexOf("/");
  return FOLDERS.includes(path.slice(0, slash)) && programs.has(path.slice(slash + 1));
}

export function installedType(path: Bytes): number | undefined {
  if (path === "/dev" || path === "/dev/") return DIRECTORY;
  if (!path.startsWith("/bin") && !path.startsWith("/usr/bin")) return undefined;
  return isProgram(path) ? FILE : FOLDERS.includes(path.replace(/\/$/, "")) ? DIRECTORY : undefined;
}

export const programNames = (): Bytes[] => [...programs].sort();
