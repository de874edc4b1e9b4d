import type { ErrnoCode } from "../../protocol/file-errors.ts";
import { errors } from "../node/shared/checks.ts";
import { failures } from "./common.ts";

export type Problem =
  "same" | "inside" | "ontoFile" | "ontoFolder" | "folder" | "fifo" | "socket" | "exists" | "existsInFolder";

/** `native` is what `cpSync` says instead. */
type Wording = [code: string, errno: ErrnoCode, summary: string, message: string, native?: string];

export function copyError(problem: Problem, from: string, to: string, isSync: boolean): Error {
  const folder = from.endsWith("/") ? from : `${from}/`;
  const exists = ["CP_EEXIST", "EEXIST", "Target already exists", `${to} already exists`] as const;
  const invalid = ["CP_EINVAL", "EINVAL", "Invalid src or dest"] as const;
  const wordings: Record<Problem, Wording> = {
    same: [...invalid, "src and dest cannot be the same", `src and dest cannot be the same ${to}`],
    inside: [
      ...invalid,
      `cannot copy ${from} to a subdirectory of self ${to}`,
      `Cannot copy ${folder} to a subdirectory of self ${to}`,
    ],
    ontoFile: [
      "CP_DIR_TO_NON_DIR",
      "EISDIR",
      "Cannot overwrite non-directory with directory",
      `cannot overwrite non-directory ${to} with directory ${from}`,
      `Cannot overwrite non-directory ${to} with directory ${from}`,
    ],
    ontoFolder: [
      "CP_NON_DIR_TO_DIR",
      "ENOTDIR",
      "Cannot overwrite directory with non-directory",
      `cannot overwrite directory ${to} with non-directory ${from}`,
      `Cannot overwrite directory ${to} with non-directory ${from}`,
    ],
    folder: [
      "EISDIR",
      "EISDIR",
      "Path is a directory",
      `${from} is a directory (not copied)`,
      `Recursive option not enabled, cannot copy a directory: ${folder}`,
    ],
    fifo: ["CP_FIFO_PIPE", "EINVAL", "Cannot copy a FIFO pipe", `cannot copy a FIFO pipe: ${to}`],
    socket: ["CP_SOCKET", "EINVAL", "Cannot copy a socket file", `cannot copy a socket file: ${to}`],
    exists: [...exists],
    existsInFolder: [...exists, `[ERR_FS_CP_EEXIST]: Target already exists: cp returned EEXIST (${to} already exists)`],
  };
  const [code, errno, summary, message, native] = wordings[problem];
  if (isSync && native)
    return Object.assign(
      errors().withDeepStack(() => new Error(native)),
      { code: `ERR_FS_${code}` },
    );
  const path = problem === "folder" ? from : to;
  return failures().nodeError(`ERR_FS_${code}`, summary, { message, path, syscall: "cp", code: errno });
}
