import {
  BLOCK_DEVICE,
  CHARACTER_DEVICE,
  DIRECTORY,
  FIFO,
  FILE,
  SOCKET,
  SYMLINK,
} from "../../../../protocol/file-calls.ts";
import type { Stat } from "../../system.ts";

/** Each type of file, by the letter that `find -type` takes. */
export const FILE_TYPES: Record<string, number> = {
  b: BLOCK_DEVICE,
  c: CHARACTER_DEVICE,
  d: DIRECTORY,
  f: FILE,
  l: SYMLINK,
  p: FIFO,
  s: SOCKET,
};

const NAMES: Record<number, string> = {
  [BLOCK_DEVICE]: "block special file",
  [CHARACTER_DEVICE]: "character special file",
  [DIRECTORY]: "directory",
  [FIFO]: "fifo",
  [SOCKET]: "socket",
  [SYMLINK]: "symbolic link",
};

const MARKS: Record<number, string> = { [DIRECTORY]: "/", [FIFO]: "|", [SOCKET]: "=", [SYMLINK]: "@" };

export const letterOf = (type: number): string | undefined =>
  Object.keys(FILE_TYPES).find((letter) => FILE_TYPES[letter] === type);

/** As GNU's messages name it. */
export const describeType = ({ type, size }: Stat): string => NAMES[type] ?? `regular ${size ? "" : "empty "}file`;

/** What `-F` puts after a name. */
export function markOf({ type, mode }: { type: number; mode: number }): string {
  return MARKS[type] ?? (type === FILE && mode & 0o111 ? "*" : "");
}
