import fs from "node:fs";
import { type FileToolInputs, SHOWN } from "../../../protocol/tool-calls.ts";
import { listing } from "./files.ts";
import { Search } from "./search.ts";

export function find({ pattern, path, limit = SHOWN.paths }: FileToolInputs["find"]): string {
  const search = new Search(fs.realpathSync(path || "."), pattern, pattern === pattern.toLowerCase());
  const lines: string[] = [];
  for (const { relative, isDirectory } of search.entries()) {
    if (lines.length === limit)
      return listing(lines, `Stopped at ${limit} results. Raise limit, or narrow the pattern.`);
    lines.push(isDirectory ? `${relative}/` : relative);
  }
  return listing(lines.length === 0 ? ["No files found matching pattern"] : lines, ...search.notices());
}
