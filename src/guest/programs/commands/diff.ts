import { DIRECTORY, FILE, SYMLINK } from "../../../protocol/file-calls.ts";
import {
  type Bytes,
  baseName,
  compareBytes,
  escapeByte,
  Failure,
  insist,
  joinPath,
  type Process,
  patternMatcher,
  quoteIfNeeded,
  type Stat,
  splitLines,
} from "../system.ts";
import { readSettings, TROUBLE } from "./diff/settings.ts";
import { compareTexts } from "./diff/texts.ts";
import { describeType } from "./shared/file-types.ts";
import { readOperand, valuesOf } from "./shared/operands.ts";
import { formatLocal } from "./shared/zones.ts";

/** -N reads a missing one as empty. */
type Side = { path: Bytes; exists: boolean };

const BINARY_PROBE_BYTES = 4096;

/** A name in a header, which `patch` reads back. */
function headerName(path: Bytes): Bytes {
  const escaped = path.replace(/[^ -~]|["\\]/g, escapeByte);
  return escaped === path && !path.includes(" ") ? path : `"${escaped}"`;
}

export async function diff(process: Process): Promise<void> {
  const { files, stdout } = process;
  const settings = readSettings(process);
  const { options, given, operands, style } = settings;
  const labels = valuesOf(given, "label");
  const look = (path: Bytes): Stat | undefined => files.find(path === "-" ? "/dev/stdin" : path, !options.keepsLinks);
  const patterns = valuesOf(given, "exclude");
  for (const list of valuesOf(given, "excludeFrom")) patterns.push(...splitLines(await read(list)));
  const excluded = patterns.map((pattern) => patternMatcher(pattern));
  const switches = process.args
    .filter((arg) => !operands.includes(arg))
    .map((arg) => ` ${/^[\w./-]+$/.test(arg) ? arg : quoteIfNeeded(arg)}`);

  function read(path: Bytes): Promise<Bytes> {
    return insist(path, () => readOperand(process, path), TROUBLE);
  }

  function complain(thrown: unknown): void {
    if (!(thrown instanceof Failure)) throw thrown;
    process.fail(thrown.message, TROUBLE);
  }

  function differ(message: Bytes): Promise<void> | void {
    process.status ||= 1;
    return stdout.write(message);
  }

  function header(mark: Bytes, { path }: Side, label?: Bytes): Bytes {
    const time = look(path)?.mtimeMs ?? 0;
    const date = formatLocal(style === "context" ? "%c" : "%F %T.%N %z", time, process.env.get("TZ"));
    return `${mark} ${label ?? `${headerName(path)}\t${date}`}\n`;
  }

  async function compareFiles(left: Side, right: Side, isInFolder: boolean): Promise<void> {
    const old = left.exists ? await read(left.path) : "";
    const fresh = left.path === right.path ? old : right.exists ? await read(right.path) : "";
    const names = `${labels[0] ?? left.path} and ${labels[1] ?? right.path}`;
    const isBinary = !options.text && [old, fresh].some((text) => text.slice(0, BINARY_PROBE_BYTES).includes("\0"));
    const showsAll = options.columns || (options.sameFormat ?? options.oldFormat ?? options.newFormat) !== undefined;
    const { differs, body } =
      isBinary || (old === fresh && !showsAll)
        ? { differs: old !== fresh, body: "" }
        : compareTexts(old, fresh, settings);
    if (differs && (options.brief || isBinary))
      return differ(`${options.brief ? "Files" : "Binary files"} ${names} differ\n`);
    if (differs) process.status ||= 1;
    if (body && !options.brief) {
      const title = isInFolder ? `diff${switches.join("")} ${headerName(left.path)} ${headerName(right.path)}\n` : "";
      const [first, second] = style === "context" ? ["***", "---"] : ["---", "+++"];
      await stdout.write(
        title + (style ? header(first, left, labels[0]) + header(second, right, labels[1]) : "") + body,
      );
    }
    if (!differs && options.reportsSame) await stdout.write(`Files ${names} are identical\n`);
  }

  async function compareFolders(left: Side, right: Side): Promise<void> {
    const typesIn = ({ path, exists }: Side): Map<Bytes, number> =>
      new Map(exists ? files.list(path).map(({ name, type }) => [name, type]) : []);
    const [inLeft, inRight] = [typesIn(left), typesIn(right)];
    for (const name of [...new Set(inLeft.keys()).union(inRight)].sort(compareBytes)) {
      if (excluded.some((matches) => matches(name))) continue;
      const [old, fresh] = [joinPath(left.path, name), joinPath(right.path, name)];
      if (inLeft.get(name) === FILE && inRight.get(name) === FILE)
        await compareFiles({ path: old, exists: true }, { path: fresh, exists: true }, true).catch(complain);
      else if (options.newFile || (inLeft.has(name) && inRight.has(name))) await compare([old, fresh], true);
      else await differ(`Only in ${inLeft.has(name) ? left.path : right.path}: ${name}\n`);
    }
  }

  async function compare(paths: Bytes[], isInFolder: boolean): Promise<void> {
    const sideAt = (path: Bytes, stat = look(path)): Side & { stat?: Stat } => ({ path, stat, exists: !!stat });
    const [left, right] = [sideAt(paths[0] as Bytes), sideAt(paths[1] as Bytes)];
    const [a, b] = options.newFile ? [left.stat ?? right.stat, right.stat ?? left.stat] : [left.stat, right.stat];
    if (!a || !b) {
      for (const { path, stat } of [left, right])
        if (!stat) await read(path).catch(({ message }) => process.fail(message, TROUBLE));
    } else if (a.type === DIRECTORY && b.type === DIRECTORY) {
      if (options.recursive || !isInFolder) await compareFolders(left, right);
      else await stdout.write(`Common subdirectories: ${left.path} and ${right.path}\n`);
    } else if (!isInFolder && (a.type === DIRECTORY || b.type === DIRECTORY)) {
      const name = baseName(a.type === DIRECTORY ? right.path : left.path);
      await compare(
        [left, right].map(({ path, stat }) => (stat?.type === DIRECTORY ? joinPath(path, name) : path)),
        false,
      );
    } else if (a.type === SYMLINK && b.type === SYMLINK && left.stat && right.stat) {
      if (files.readlink(left.path) !== files.readlink(right.path))
        await differ(`Symbolic links ${left.path} and ${right.path} differ\n`);
    } else if ([a, b].some(({ type }) => type === DIRECTORY || type === SYMLINK)) {
      await differ(`File ${left.path} is a ${describeType(a)} while file ${right.path} is a ${describeType(b)}\n`);
    } else await compareFiles(left, right, isInFolder).catch(complain);
  }

  if (operands.length !== 2) {
    process.warn(
      operands.length > 2
        ? `extra operand '${operands[2]}'`
        : `missing operand after '${process.args.at(-1) ?? "diff"}'`,
    );
    throw new Failure("Try 'diff --help' for more information.", TROUBLE);
  }
  await compare(operands, false);
}
