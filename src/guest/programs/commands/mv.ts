import { DIRECTORY, SYMLINK } from "../../../protocol/file-calls.ts";
import {
  type Bytes,
  baseName,
  dirName,
  Failure,
  insist,
  isSameFile,
  type Process,
  parseOptions,
  quote,
  quoteIfNeeded,
  quoteValue,
  refuse,
} from "../system.ts";
import { CLASH_OPTIONS, Clashes } from "./cp/clash.ts";
import { applyMode } from "./shared/modes.ts";
import { attempt, lastOf } from "./shared/operands.ts";
import { announce, backupName, pairsOf, TARGET_OPTIONS } from "./shared/targets.ts";
import { canonicalPath, isWithin, makeFolders, relativePath } from "./shared/walk.ts";

const MV_OPTIONS = { ...TARGET_OPTIONS, ...CLASH_OPTIONS } as const;

export async function mv(process: Process): Promise<void> {
  const { options, given, operands } = parseOptions(process, MV_OPTIONS);
  const { files } = process;
  const clashes = new Clashes(process, lastOf(given, "force", "ask", "keep"), options.update === true);
  for (const pair of pairsOf(process, operands, options)) {
    const { source, target } = pair;
    const from = attempt(process, `cannot stat ${quote(source)}`, () => files.stat(source, false));
    if (!from) continue;
    const to = files.find(target, false);
    // Moving a link onto the file that it leads to would lose the file.
    const content = (from.type === SYMLINK && to?.type !== SYMLINK && files.find(source)) || from;
    // Where the disk ignores case, both spellings of a name lead to the source.
    const isRespelt =
      to &&
      isSameFile(from, to) &&
      baseName(source) !== baseName(target) &&
      baseName(source).toLowerCase() === baseName(target).toLowerCase();
    if (to && !isRespelt && !(await clashes.mayReplace(pair, from, to, isSameFile(content, to)))) continue;
    if (
      from.type === DIRECTORY &&
      isWithin(canonicalPath(process, dirName(target), "none"), files.realpath(source)) &&
      baseName(source) !== "."
    ) {
      process.fail(`cannot move ${quote(source)} to a subdirectory of itself, ${quote(target)}`);
      continue;
    }
    attempt(process, `cannot move ${quote(source)} to ${quote(target)}`, () => {
      const backup = to && !isRespelt ? backupName(process, target, options) : undefined;
      if (backup) files.rename(target, backup);
      files.rename(source, target);
      if (!options.backup?.match(/^(t|numbered)$/)) clashes.written.add(target);
      if (options.verbose) announce(process, pair, backup, "renamed ");
    });
  }
}

const LN_OPTIONS = {
  ...TARGET_OPTIONS,
  force: "-f --force",
  noFollow: "-n --no-dereference",
  relative: "-r --relative",
  symbolic: "-s --symbolic",
} as const;

export function ln(process: Process): void {
  const { options, operands } = parseOptions(process, LN_OPTIONS);
  const { files } = process;
  if (!options.symbolic && operands.length > 0) refuse("ln: a hard link", "Use ln -s or cp.");
  if (operands.length === 1 && options.folder === undefined && !options.noFolder) operands.push(".");
  const isOntoLink =
    options.noFollow && operands.length === 2 && files.find(operands[1] ?? "", false)?.type === SYMLINK;
  for (const { source, target } of pairsOf(process, operands, isOntoLink ? { noFolder: true } : options)) {
    const [from, to] = [files.find(source), files.find(target, false)];
    const backup = to && backupName(process, target, options);
    const replaces = to && (options.force || backup);
    if (replaces && to.type === DIRECTORY) process.fail(`${quoteIfNeeded(target)}: cannot overwrite directory`);
    else if (replaces && from && isSameFile(from, to))
      process.fail(`${quote(source)} and ${quote(target)} are the same file`);
    else {
      attempt(process, `failed to create symbolic link ${quote(target)}`, () => {
        const absolute = (path: Bytes): Bytes => canonicalPath(process, path, "none");
        const text = options.relative ? relativePath(absolute(dirName(target)), absolute(source)) : source;
        if (backup) files.rename(target, backup);
        else if (replaces) files.unlink(target);
        files.symlink(text, target);
        if (options.verbose)
          process.stdout.write(`${backup ? `${quote(backup)} ~ ` : ""}${quote(target)} -> ${quote(text)}\n`);
      });
    }
  }
}

const INSTALL_OPTIONS = {
  ...TARGET_OPTIONS,
  parents: "-D",
  folders: "-d --directory",
  mode: "-m --mode=",
  ignored: "-c",
} as const;

export async function install(process: Process): Promise<void> {
  const { options, operands } = parseOptions(process, INSTALL_OPTIONS);
  const { files } = process;
  const mode = applyMode(options.mode ?? "755", 0, { umask: 0, isDirectory: options.folders === true });
  if (mode === undefined) throw new Failure(`invalid mode ${quoteValue(options.mode ?? "")}`);
  const folders = options.folders
    ? operands
    : options.parents
      ? [options.folder ?? dirName(operands.at(-1) ?? "")]
      : [];
  for (const folder of folders) {
    const made = makeFolders(process, folder);
    if (options.verbose)
      process.stdout.write(made.map((each) => `install: creating directory ${quote(each)}\n`).join(""));
    if (options.folders && files.isDirectory(folder)) files.chmod(folder, mode);
  }
  const clashes = new Clashes(process, undefined, false);
  for (const pair of options.folders ? [] : pairsOf(process, operands, options)) {
    const { source, target } = pair;
    const [from, to] = [
      attempt(process, `cannot stat ${quote(source)}`, () => files.stat(source)),
      files.find(target, false),
    ];
    if (from?.type === DIRECTORY) process.fail(`omitting directory ${quote(source)}`);
    if (!from || from.type === DIRECTORY || (to && !(await clashes.mayReplace(pair, from, to)))) continue;
    const content = await insist(`cannot open ${quote(source)} for reading`, () => files.read(source));
    await insist(`cannot create regular file ${quote(target)}`, async () => {
      const backup = to && backupName(process, target, options);
      if (backup) files.rename(target, backup);
      else if (to) files.unlink(target);
      if (options.verbose && to && !backup) process.stdout.write(`removed ${quote(target)}\n`);
      if (options.verbose) announce(process, pair, backup);
      await files.write(target, content);
      files.chmod(target, mode);
    });
  }
}
