import { DIRECTORY, FILE } from "../../protocol/file-calls.ts";
import type { Failed } from "../../protocol/file-errors.ts";
import type { SpawnRequest } from "../../protocol/process-calls.ts";
import { insteadOf } from "./bash/missing.ts";
import { commandNames, GUESTS } from "./bash/registry.ts";
import {
  type Bytes,
  baseName,
  Files,
  fromText,
  installPrograms,
  isProgram,
  joinPath,
  systemError,
  toText,
} from "./system.ts";

/** How a name becomes a program, for the shell and for `child_process`. */

export { isProgram };

export const DEFAULT_PATH = "/usr/bin:/bin";
export const SHELLS = ["bash", "sh", "dash"];

installPrograms([...SHELLS, ...GUESTS.keys(), ...commandNames]);

/** The path of the program that a name stands for. */
export function locate(files: Files, searchPath: Bytes | undefined, name: Bytes): Bytes | undefined {
  const folders = (searchPath ?? DEFAULT_PATH).split(":");
  const paths = name.includes("/") ? [name] : folders.map((folder) => joinPath(folder || ".", name));
  return paths.find(
    (path) => name !== "" && (isProgram(path) || (files.find(path)?.type === FILE && files.canAccess(path, 1))),
  );
}

const filesAt = (cwd: Bytes): Files => new Files({ cwd, umask: 0, descriptors: new Map() });

/** What to start for `file`, from `folder` if one is given. These are text, not bytes. */
export function findProgram(
  file: string,
  parentCwd: string,
  folder: string | undefined,
  searchPath: string | undefined,
): Pick<SpawnRequest, "program" | "input" | "cwd"> | Failed {
  const name = fromText(file);
  let cwd = fromText(parentCwd);
  try {
    if (folder && filesAt(cwd).stat(fromText(folder)).type !== DIRECTORY) return { errno: "ENOTDIR" };
    if (folder) cwd = filesAt(cwd).realpath(fromText(folder));
  } catch (thrown) {
    return { errno: systemError(thrown).code };
  }
  const path = locate(filesAt(cwd), searchPath && fromText(searchPath), name);
  if (path === undefined) {
    if (name.includes("/") && filesAt(cwd).find(name)) return { errno: "EACCES" };
    const instead = insteadOf(baseName(name));
    return { errno: "ENOENT", reason: instead && `The sandbox has no ${baseName(file)}. ${instead}` };
  }
  const guest = isProgram(path) && GUESTS.get(baseName(path));
  return { program: guest || "exec", input: JSON.stringify(toText(path)), cwd: toText(cwd) };
}
