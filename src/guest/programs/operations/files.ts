import fs from "node:fs";
import type { OperationInputs } from "../../../protocol/operation-calls.ts";
import { childOf } from "../../../util/paths.ts";
import { readText, withFolders } from "../tools/files.ts";

interface FolderEntry {
  name: string;
  isDirectory: boolean;
  path: string;
}

function read({ path }: OperationInputs["read"]): string {
  const text = readText(path);
  if (text === undefined)
    throw new Error(`${path} is not text in UTF-8 or UTF-16. Use std:fs.copy or std:fs.move on it.`);
  return text;
}

function list({ path, recursive }: OperationInputs["list"]): FolderEntry[] {
  const found = fs.readdirSync(path, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  return found.flatMap((dirent) => {
    const { name } = dirent;
    const entry = { name, isDirectory: dirent.isDirectory(), path: childOf(path, name) };
    return recursive && entry.isDirectory ? [entry, ...list({ path: entry.path, recursive })] : entry;
  });
}

export const FILES = {
  read,
  list,
  write({ path, content, encoding, append }: OperationInputs["write"]): true {
    const options = { encoding: encoding === "base64" ? encoding : "utf8", flag: append ? "a" : "w" } as const;
    return withFolders(path, () => fs.writeFileSync(path, content, options));
  },
  exists: ({ path }: OperationInputs["exists"]): boolean => fs.existsSync(path),
  stat({ path }: OperationInputs["stat"]): object {
    const stats = fs.statSync(path);
    return { size: stats.size, mtime: stats.mtime, type: stats.isDirectory() ? "directory" : "file", mode: stats.mode };
  },
  mkdir({ path }: OperationInputs["mkdir"]): true {
    fs.mkdirSync(path, { recursive: true });
    return true;
  },
  delete({ path }: OperationInputs["delete"]): true {
    fs.rmSync(path, { recursive: true, force: true });
    return true;
  },
  copy: ({ src, dest }: OperationInputs["copy"]): true => withFolders(dest, () => fs.copyFileSync(src, dest)),
  move: ({ src, dest }: OperationInputs["move"]): true => withFolders(dest, () => fs.renameSync(src, dest)),
  async diff({ path_a, path_b }: OperationInputs["diff"]): Promise<string> {
    const [before, after] = [read({ path: path_a }), read({ path: path_b })];
    if (before === after) return "";
    const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import("diff");
    return createTwoFilesPatch(path_a, path_b, before, after, undefined, undefined, {
      headerOptions: FILE_HEADERS_ONLY,
    });
  },
};
