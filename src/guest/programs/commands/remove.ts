import { DIRECTORY, SYMLINK } from "../../../protocol/file-calls.ts";
import {
  type Bytes,
  baseName,
  dirName,
  type Process,
  parseOptions,
  quote,
  SystemError,
  systemError,
} from "../system.ts";
import { describeType } from "./shared/file-types.ts";
import { attempt, confirm, expectOperands, lastOf } from "./shared/operands.ts";
import { childrenOf } from "./shared/walk.ts";

const OPTIONS = {
  folders: "-d --dir",
  force: "-f --force",
  ask: "-i",
  recursive: "-r -R --recursive",
  verbose: "-v --verbose",
  ignored: "--preserve-root --one-file-system",
} as const;

export async function rm(process: Process): Promise<void> {
  const { options, given, operands } = parseOptions(process, OPTIONS);
  const { files } = process;
  const manner = lastOf(given, "force", "ask");
  if (manner !== "force") expectOperands(process, operands, 1);

  async function remove(path: Bytes): Promise<void> {
    try {
      const stat = files.stat(path, false);
      const isFolder = stat.type === DIRECTORY;
      if (isFolder && !options.recursive && !options.folders) throw new SystemError("EISDIR");
      if (isFolder && options.recursive) {
        if ([".", ".."].includes(baseName(path)))
          return process.fail(`refusing to remove '.' or '..' directory: skipping ${quote(path)}`);
        if (files.realpath(path) === "/") return process.fail("it is dangerous to operate recursively on '/'");
        const isThroughLink = files.stat(path.replace(/\/+$/, ""), false).type === SYMLINK;
        if (!options.verbose && manner !== "ask" && !isThroughLink) return files.removeTree(path);
        const children = childrenOf(process, path, "cannot remove");
        if (
          manner === "ask" &&
          children.length > 0 &&
          !(await confirm(process, `descend into directory ${quote(path)}`))
        )
          return;
        for (const child of children) await remove(child);
      }
      if (manner === "ask" && !(await confirm(process, `remove ${describeType(stat)} ${quote(path)}`))) return;
      if (isFolder) files.rmdir(path);
      else files.unlink(path);
      if (options.verbose) await process.stdout.write(`removed ${isFolder ? "directory " : ""}${quote(path)}\n`);
    } catch (thrown) {
      const { code, message } = systemError(thrown);
      if (manner !== "force" || (code !== "ENOENT" && code !== "ENOTDIR"))
        process.fail(`cannot remove ${quote(path)}: ${message}`);
    }
  }

  for (const path of operands) await remove(path);
}

export function rmdir(process: Process): void {
  const table = { lenient: "--ignore-fail-on-non-empty", parents: "-p --parents", verbose: "-v --verbose" } as const;
  const { options, operands } = parseOptions(process, table);
  expectOperands(process, operands, 1);
  for (const operand of operands) {
    let path = operand;
    try {
      for (; ; path = dirName(path)) {
        if (options.verbose) process.stdout.write(`rmdir: removing directory, ${quote(path)}\n`);
        process.files.rmdir(path);
        if (!options.parents || !/\/[^/]/.test(path)) break;
      }
    } catch (thrown) {
      const { code, message } = systemError(thrown);
      if (options.lenient && code === "ENOTEMPTY") continue;
      process.fail(`failed to remove ${path === operand ? "" : "directory "}${quote(path)}: ${message}`);
    }
  }
}

export function unlink(process: Process): void {
  const { operands } = parseOptions(process, {});
  expectOperands(process, operands, 1, 1);
  for (const path of operands) attempt(process, `cannot unlink ${quote(path)}`, () => process.files.unlink(path));
}
