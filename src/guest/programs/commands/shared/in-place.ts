import { SYMLINK } from "../../../../protocol/file-calls.ts";
import type { Bytes, Files } from "../../system.ts";

/** Saves an edit as `sed -i`, `perl -i` and `awk -i inplace` do: a link gives way to a file, and a `suffix` names a backup. */
export async function saveEdit(
  files: Files,
  path: Bytes,
  old: Bytes | undefined,
  edited: Bytes,
  suffix: Bytes,
): Promise<void> {
  const { mode, size } = files.stat(path);
  const isLink = files.stat(path, false).type === SYMLINK;
  if (!suffix && !isLink && edited.length === size && edited === old) return;
  if (suffix) files.rename(path, backupName(path, suffix));
  const isNew = suffix || isLink || !(mode & 0o200);
  if (isNew && !suffix) files.unlink(path);
  await files.write(path, edited);
  if (isNew) files.chmod(path, mode);
}

function backupName(path: Bytes, suffix: Bytes): Bytes {
  return suffix.includes("*") ? suffix.replaceAll("*", () => path) : path + suffix;
}
