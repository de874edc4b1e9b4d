import fs from "node:fs";
import type { OperationInputs } from "../../../protocol/operation-calls.ts";
import { childOf } from "../../../util/paths.ts";
import { readText, withFolders } from "../tools/files.ts";
import { allows } from "../tools/paths.ts";
import { readTextFile } from "../tools/text-file.ts";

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

/** The first two bytes in hex, which may be a byte order mark. */
function markOf(path: string): string {
  const [descriptor, bytes] = [fs.openSync(path, "r"), Buffer.alloc(2)];
  fs.readSync(descriptor, bytes);
  fs.closeSync(descriptor);
  return bytes.toString("hex");
}

/** `text` in the encoding of the file that it is added to, if the actor may read that. */
function encodedLike(path: string, text: string): string | Buffer {
  if (!allows("fs.read", path) || !fs.statSync(path, { throwIfNoEntry: false })?.isFile()) return text;
  const mark = markOf(path);
  if (mark === "fffe") return Buffer.from(text, "utf16le");
  if (mark === "feff") return Buffer.from(text, "utf16le").swap16();
  if (/^[\0-\x7f]*$/.test(text) || readTextFile(path)?.encoding === "UTF-8") return text;
  throw new Error(`${path} is not UTF-8 or UTF-16, so only ASCII can be added to it.`);
}

export const FILES = {
  read,
  list,
  write({ path, content, encoding, append }: OperationInputs["write"]): true {
    const options = { encoding: encoding === "base64" ? encoding : "utf8", flag: append ? "a" : "w" } as const;
    const encoded = append ? encodedLike(path, content) : content;
    return withFolders(path, () => fs.writeFileSync(path, encoded, options));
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
