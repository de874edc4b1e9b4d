import { FILE } from "../../../protocol/file-calls.ts";
import { linesOf } from "../../../util/lines.ts";
import { plural } from "../../../util/words.ts";
import { type Bytes, baseName, dirName, Files, insist, type Process, parseOptions, quoteIfNeeded } from "../system.ts";
import { applyHunks, describeHunk, locate, type Tolerance } from "./patch/hunks.ts";
import { type FilePatch, fatal, type Hunk, parsePatch, reverse, TROUBLE } from "./patch/parse.ts";
import { readOperand } from "./shared/operands.ts";
import { makeFolders } from "./shared/walk.ts";

const OPTIONS = {
  strip: "-p --strip=",
  input: "-i --input=",
  output: "-o --output=",
  directory: "-d --directory=",
  rejects: "-r --reject-file=",
  reverse: "-R --reverse",
  forward: "-N --forward",
  force: "-f --force",
  batch: "-t --batch",
  fuzz: "-F --fuzz=",
  loose: "-l --ignore-whitespace",
  dryRun: "--dry-run",
  silent: "-s --silent --quiet",
  backup: "-b --backup",
  suffix: "-z --suffix=",
  noBackup: "--no-backup-if-mismatch",
  removesEmpty: "-E --remove-empty-files",
  binary: "--binary",
  ignored: "-u -n --unified --normal --backup-if-mismatch",
} as const;

const squeeze = (line: Bytes): Bytes => line.replace(/[ \t]+/g, " ").replace(/ ?\n?$/, "");

/** There is no terminal, so each question that GNU patch asks gets its default answer. */
export async function patch(process: Process): Promise<void> {
  const { options, operands } = parseOptions(process, OPTIONS, { usageStatus: TROUBLE });
  if (!/^\d+$/.test(options.strip ?? "0") || !/^\d+$/.test(options.fuzz ?? "0")) throw fatal("-p and -F take a number");
  const { umask, descriptors } = process;
  const files = new Files({ umask, descriptors, cwd: process.files.realpath(options.directory ?? ".") });
  const tolerance: Tolerance = {
    fuzz: Number(options.fuzz ?? 2),
    same: (a, b) => a === b || (!!options.loose && squeeze(a) === squeeze(b)),
  };
  const say = (text: Bytes): unknown => (options.output === "-" ? process.stderr : process.stdout).write(text);
  const remark = (text: Bytes): unknown => options.silent || say(text);
  /** Each is backed up once, and `-o` and `-r` gather what several patches give. */
  const written = new Set<Bytes>();

  function stripped(name: Bytes | undefined): Bytes | undefined {
    if (name === undefined || options.strip === undefined) return name && baseName(name);
    const parts = name.split(/\/+/).slice(Number(options.strip));
    return parts[0] && !parts.includes("..") ? parts.join("/") : undefined;
  }

  async function gather(path: Bytes, text: Bytes): Promise<void> {
    if (path === "-") await process.stdout.write(text);
    else await files.write(path, text, written.has(path) ? "append" : "write");
    written.add(path);
  }

  async function reject({ sides, hunks }: FilePatch, rejected: Hunk[], verb: Bytes, target?: Bytes): Promise<void> {
    const path = target && !options.dryRun && options.rejects !== "-" && (options.rejects ?? `${target}.rej`);
    const count = `${rejected.length} out of ${plural(hunks.length, "hunk")}`;
    process.status = 1;
    if (hunks.length === 0) return;
    say(`${count} ${verb}${path ? ` -- saving rejects to file ${quoteIfNeeded(path)}` : ""}\n`);
    const [old, added] = sides.map(({ name, stamp = "" }) => (stripped(name) ?? "/dev/null") + stamp);
    if (path) await gather(path, `--- ${old}\n+++ ${added}\n${rejected.map(describeHunk).join("")}`);
  }

  /** For a patch that seems to be applied already. */
  function shouldReverse(finding: Bytes): boolean {
    const [question, answer] = options.reverse ? ["Ignore", "Ignoring"] : ["Assume", "Assuming"];
    const reverses = !!options.batch && !options.forward;
    say(
      `${finding}  ${reverses ? `${answer} -R.` : `${options.forward ? "" : `${question} -R? [n] \nApply anyway? [n] \n`}Skipping patch.`}\n`,
    );
    return reverses;
  }

  async function save(
    { sides: [, added], move }: FilePatch,
    source: Bytes,
    target: Bytes,
    old: Bytes,
    text: Bytes,
    isExact: boolean,
  ): Promise<void> {
    const mode = added.mode ?? files.find(source)?.mode;
    const needsBackup = (options.backup || !(isExact || options.noBackup)) && !written.has(target);
    written.add(target);
    makeFolders({ files, fail: (message) => process.fail(message, TROUBLE) }, dirName(target));
    if (needsBackup) await files.write(target + (options.suffix ?? ".orig"), old, "write", mode);
    if (text === "" && (added.isAbsent || options.removesEmpty)) return remove(target);
    if (!files.canAccess(target, 2) && files.find(target)) files.unlink(target);
    await files.write(target, text);
    if (mode !== undefined && files.stat(target).mode !== mode) files.chmod(target, mode);
    if (move === "rename") remove(source);
  }

  function remove(path: Bytes): void {
    if (files.find(path)) files.unlink(path);
    for (
      let folder = dirName(path);
      !/^[./]$/.test(folder) && files.list(folder).length === 0;
      folder = dirName(folder)
    )
      files.rmdir(folder);
  }

  async function apply(given: FilePatch): Promise<void> {
    let change = given;
    const names = change.sides.flatMap(({ name }) => stripped(name) ?? []);
    const depth = (name: Bytes): number => name.split("/").length;
    const best = names.toSorted((a, b) => depth(a) - depth(b) || a.length - b.length);
    const [first] = change.hunks;
    const isNew = change.sides[0].isAbsent || (first?.starts[0] === 0 && first.lines.every((line) => line[0] === "+"));
    const source =
      operands[0] ??
      (change.move ? names : best).find((name) => files.find(name, false)) ??
      (isNew || change.sides[1].isAbsent ? best[0] : undefined);
    if (change.indent) remark(`(Patch is indented ${plural(change.indent, "space")}.)\n`);
    if (change.stripsReturns) remark("(Stripping trailing CRs from patch; use --binary to disable.)\n");
    if (source === undefined) {
      say(describeMissing(change, options.strip !== undefined, !!options.silent, !(options.force || options.batch)));
      return reject(change, change.hunks, "ignored");
    }
    const target = (change.move && !operands[0] && names[1]) || source;
    const stat = files.find(source, false);
    if (stat && stat.type !== FILE) {
      say(`File ${quoteIfNeeded(source)} is not a regular file -- refusing to patch\n`);
      return reject(change, change.hunks, "ignored", target);
    }
    const old = stat ? await files.read(source) : "";
    const lines = linesOf(old);
    const clash =
      change.sides[0].isAbsent && old
        ? ["create", "already exists"]
        : change.sides[1].isAbsent && !stat && ["delete", "does not exist"];
    if (clash) {
      if (
        !shouldReverse(
          `The next patch${options.reverse ? ", when reversed," : ""} would ${clash[0]} the file ${quoteIfNeeded(source)},\nwhich ${clash[1]}!`,
        )
      )
        return reject(change, change.hunks, "ignored");
      change = reverse(change);
    }
    const shown = options.output ?? target;
    const origin =
      shown === source
        ? ""
        : ` (${options.output ? "read" : change.move === "copy" ? "copied" : "renamed"} from ${source})`;
    remark(`${options.dryRun ? "checking" : "patching"} file ${quoteIfNeeded(shown)}${origin}\n`);
    if (change.isCut) say("patch unexpectedly ends in middle of line\n");
    const fuzzOf = ({ hunks: [hunk] }: FilePatch): number =>
      (hunk && locate(hunk, lines, hunk.starts[0], 0, tolerance)?.fuzz) ?? Infinity;
    if (!options.force && !clash && fuzzOf(change) > 0 && fuzzOf(reverse(change)) < fuzzOf(change)) {
      if (!shouldReverse(`${options.reverse ? "Unreversed" : "Reversed (or previously applied)"} patch detected!`))
        return reject(change, change.hunks, "ignored", shown);
      change = reverse(change);
    }
    const { text, notes, rejected } = applyHunks(change.hunks, lines, tolerance);
    remark(notes.join(""));
    if (change.sides[1].isAbsent && text !== "") {
      remark(`Not deleting file ${quoteIfNeeded(target)} as content differs from patch\n`);
      process.status = 1;
    }
    if (!options.dryRun)
      await (options.output
        ? gather(options.output, text)
        : save(change, source, target, old, text, notes.length === 0 && change === given));
    if (rejected.length > 0) await reject(change, rejected, "FAILED", shown);
  }

  const input = options.input ?? operands[1] ?? "-";
  const text = await insist(`**** Can't open patch file ${input} `, () => readOperand(process, input), TROUBLE);
  for (const each of parsePatch(text, !!options.binary)) await apply(options.reverse ? reverse(each) : each);
}

function describeMissing({ lead, line }: FilePatch, hasStrip: boolean, isSilent: boolean, asks: boolean): Bytes {
  const rule = `${"-".repeat(26)}\n`;
  const hint = `can't find file to patch at input line ${line}\nPerhaps you ${hasStrip ? "used the wrong" : "should have used the"} -p or --strip option?\n`;
  const quoted =
    lead.length > 0 ? `The text leading up to this was:\n${rule}${lead.map((each) => `|${each}`).join("")}${rule}` : "";
  return `${isSilent ? "" : hint}${quoted}${asks ? "File to patch: \nSkip this patch? [y] \n" : "No file to patch.  "}Skipping patch.\n`;
}
