import { DIRECTORY, FIFO, FILE, SOCKET, SYMLINK } from "../../../../protocol/file-calls.ts";

/** The name of the one user and group, as `os.userInfo` gives it. */
export const USER = "sandbox";

const MARKS: Record<number, string> = { [DIRECTORY]: "/", [FIFO]: "|", [SOCKET]: "=", [SYMLINK]: "@" };

/** What `-F` puts after a name. */
export function markOf({ type, mode }: { type: number; mode: number }): string {
  return MARKS[type] ?? (type === FILE && mode & 0o111 ? "*" : "");
}
