import { GUEST_ROOT } from "../../../protocol/changes.ts";
import { DIRECTORY, FILE, SYMLINK } from "../../../protocol/file-calls.ts";
import {
  type Bytes,
  baseName,
  dirName,
  insist,
  isSameFile,
  joinPath,
  type Process,
  parseOptions,
  quote,
  refuse,
  type Stat,
  SystemError,
} from "../system.ts";
import { CLASH_OPTIONS, Clashes } from "./cp/clash.ts";
import { attempt, copyStream, lastOf, succeeds, usageError } from "./shared/operands.ts";
import { announce, backupName, type Pair, pairsOf, TARGET_OPTIONS } from "./shared/targets.ts";
import { canonicalPath, childrenOf, isWithin, makeFolders } from "./shared/walk.ts";

const OPTIONS = {
  ...TARGET_OPTIONS,
  ...CLASH_OPTIONS,
  archive: "-a --archive",
  followOperands: "-H",
  follow: "-L --dereference",
  noFollow: "-P -d --no-dereference",
  preserveAll: "-p",
  preserve: "--preserve=?",
  parents: "--parents",
  recursive: "-r -R --recursive",
  removeFirst: "--remove-destination",
  ignored: "-x --one-file-system",
} as const;

export async function cp(process: Process): Promise<void> {
  const { options, given, operands } = parseOptions(process, OPTIONS);
  const { files, umask } = process;
  const recursive = options.recursive || options.archive;
  const links = lastOf(given, "archive", "followOperands", "follow", "noFollow") ?? (recursive ? "noFollow" : "follow");
  const kept = options.archive || options.preserveAll || options.preserve === "" ? "all" : (options.preserve ?? "");
  if (!/^((all|mode|timestamps|ownership|links|xattr)(,|$))*$/.test(kept)) refuse(`cp: --preserve=${kept}`);
  const clashes = new Clashes(process, lastOf(given, "ask", "keep"), options.update === true);
  /** The folders that are being copied, and their copies. */
  const open: Stat[] = [];

  async function copy(pair: Pair, isOperand: boolean): Promise<void> {
    const { source, target } = pair;
    const follow = links === "follow" || (links === "followOperands" && isOperand);
    const from = attempt(process, `cannot stat ${quote(source)}`, () => files.stat(source, follow));
    if (!from) return;
    if (from.type === DIRECTORY && !recursive)
      return process.fail(`-r not specified; omitting directory ${quote(source)}`);
    const replacesLink = from.type !== FILE || options.removeFirst;
    let to = files.find(target, !replacesLink || (from.type === DIRECTORY && isOperand));
    const isLinkToTarget = from.type === SYMLINK && to?.type !== SYMLINK && files.find(source);
    if (to && !(await clashes.mayReplace(pair, from, to, isSameFile(isLinkToTarget || from, to)))) return;
    if (from.type === DIRECTORY) return copyFolder(pair, from, to);
    if (!to && files.find(target, false)) return process.fail(`not writing through dangling symlink ${quote(target)}`);
    const backup = to && backupName(process, target, options);
    if (options.verbose) announce(process, pair, backup);
    if (from.type !== FILE && from.type !== SYMLINK) return copyContents(pair, from);
    if (
      from.type === FILE &&
      !succeeds(process, `cannot open ${quote(source)} for reading`, () => files.open(source).close())
    )
      return;
    if (to && to.type !== FILE && to.type !== SYMLINK) return copyContents(pair, from);
    attempt(process, `cannot create ${from.type === FILE ? "regular file" : "symbolic link"} ${quote(target)}`, () => {
      if (target.endsWith("/")) throw new SystemError("ENOTDIR");
      if (to && (backup || replacesLink || (options.force && !files.canAccess(target, 2)))) {
        if (backup) files.rename(target, backup);
        else files.unlink(target);
        to = undefined;
      }
      if (from.type === SYMLINK) return files.symlink(files.readlink(source), target);
      files.copy(source, target);
      finish(target, from, to);
      if (isOperand && !backup) clashes.written.add(target);
    });
  }

  async function copyContents({ source, target }: Pair, from: Stat): Promise<void> {
    using output = insist(`cannot create regular file ${quote(target)}`, () =>
      files.open(target, "write", from.mode & 0o777),
    );
    using input = files.open(source);
    await copyStream(input, { stdout: output });
  }

  async function copyFolder(pair: Pair, from: Stat, to: Stat | undefined): Promise<void> {
    const { source, target } = pair;
    if (open.some((folder) => isSameFile(folder, from)))
      return process.fail(`cannot copy cyclic symbolic link ${quote(source)}`);
    if (open.length === 0 && isWithin(canonicalPath(process, target, "none"), files.realpath(source))) {
      refuse(
        `cp: copying the directory ${quote(source)} into itself, ${quote(target)},`,
        "The real cp fails part of the way.",
      );
    }
    const children = childrenOf(process, source, "cannot access");
    if (!to && !succeeds(process, `cannot create directory ${quote(target)}`, () => files.mkdir(target))) return;
    if (!to && options.verbose) announce(process, pair);
    open.push(from);
    for (const child of children) await copy({ source: child, target: joinPath(target, baseName(child)) }, false);
    open.pop();
    // The workspace's own mode cannot change.
    if (files.realpath(target) !== GUEST_ROOT)
      attempt(process, `preserving permissions for ${quote(target)}`, () => finish(target, from, to));
  }

  function finish(target: Bytes, from: Stat, old: Stat | undefined): void {
    files.chmod(target, /all|mode/.test(kept) ? from.mode : (old?.mode ?? from.mode & 0o777 & ~umask));
    if (/all|timestamps/.test(kept)) files.utimes(target, from.atimeMs, from.mtimeMs);
  }

  if (options.parents && !files.isDirectory(options.folder ?? operands.at(-1) ?? ".")) {
    throw usageError(process, "with --parents, the destination must be a directory");
  }
  const whole = (source: Bytes): Bytes => source.replace(/^\/+/, "");
  for (const pair of pairsOf(process, operands, options, options.parents && whole)) {
    if (options.parents && files.find(pair.source, false)) makeFolders(process, dirName(pair.target));
    await copy(pair, true);
  }
}
