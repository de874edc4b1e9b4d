import { linesOf } from "../../../../util/lines.ts";
import { type Bytes, Failure, refuse } from "../../system.ts";
import { readEscapes } from "../shared/escapes.ts";

export interface Hunk {
  /** How many lines come before it, in the old file and in the new. */
  starts: [number, number];
  /** Each starts with a space, `-` or `+`. */
  lines: Bytes[];
  heading: Bytes;
}

export interface Header {
  /** Undefined for /dev/null. */
  name?: Bytes;
  /** What follows the name, from the tab on. */
  stamp?: Bytes;
  isAbsent?: boolean;
  mode?: number;
}

export interface FilePatch {
  sides: [Header, Header];
  hunks: Hunk[];
  isGit?: boolean;
  /** Git's word for how the new name came about. */
  move?: Bytes;
  stripsReturns?: boolean;
  indent: number;
  isCut?: boolean;
  /** The text that leads up to the first hunk, and that hunk's line. */
  lead: Bytes[];
  line: number;
}

export const TROUBLE = 2;
export const fatal = (message: Bytes): Failure => new Failure(`**** ${message}`, TROUBLE);

const UNIFIED = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@?([^\r\n]*)/;
const NORMAL = /^(\d+)(?:,(\d+))?([acd])(\d+)(?:,(\d+))?\r?\n/;
const NAME = String.raw`"(?:[^"\\]|\\.)*"`;

const unquote = (name: Bytes): Bytes => (name.startsWith('"') ? readEscapes(name.slice(1, -1), "format").bytes : name);

function readHeader(text: Bytes): Header {
  const [, name = "", stamp = ""] = new RegExp(`^ *(${NAME}|[^\t]*(?=\t)|[^ ]*)(.*)`, "s").exec(text) ?? [];
  if (name === "/dev/null") return { name: undefined, isAbsent: true, stamp };
  return { name: unquote(name), stamp, ...(/^\t(1970-01-01|1969-12-31) /.test(stamp) && { isAbsent: true }) };
}

/** Reads unified and normal diffs, and git's headers. Any other text between them is passed over. */
export function parsePatch(text: Bytes, isBinary: boolean): FilePatch[] {
  const indent = /^[ \t]*(?=@@ -\d)/m.exec(text)?.[0] ?? "";
  const lines = linesOf(text).map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line));
  // The rest of a line that was cut short is unknown, so it counts as missing.
  const isCut = /^[-+ ][^\n]*$/.test(lines.at(-1) ?? "") && lines.pop() !== undefined;
  const patches: FilePatch[] = [];
  const fresh = (): FilePatch => ({ sides: [{}, {}], hunks: [], lead: [], line: 0, indent: indent.length });
  let patch = fresh();
  let at = 0;

  function finish(): void {
    if (patch.hunks.length > 0 || patch.isGit) patches.push(patch);
    patch = fresh();
  }

  /** `counts` are the lines that the old and the new side must have. */
  function readBody(counts: [number, number], translate: (line: Bytes) => Bytes): Bytes[] {
    const body: Bytes[] = [];
    let [old, added] = counts;
    while (old > 0 || added > 0) {
      if (at >= lines.length && isCut && old !== added) throw fatal("patch unexpectedly ends in middle of line");
      // An editor may have dropped blank lines at the end.
      if (at >= lines.length && added > 3) throw fatal("unexpected end of file in patch");
      const raw = lines[at++] ?? " \n";
      const line = translate(patch.stripsReturns ? raw.replace(/\r\n$/, "\n") : raw);
      if (line === "") continue;
      if (line[0] !== "+") old--;
      if (line[0] !== "-") added--;
      if (!/^[-+ ]/.test(line) || old < 0 || added < 0)
        throw fatal(`malformed patch at line ${Math.min(at, lines.length)}: ${raw}`);
      const lacksEnd = lines[at]?.startsWith("\\");
      if (lacksEnd) at++;
      body.push(lacksEnd ? line.slice(0, -1) : line);
    }
    return body;
  }

  function readHunk(line: Bytes): Hunk | undefined {
    const unified = UNIFIED.exec(line);
    if (unified) {
      const [a = 0, m = 0, b = 0, n = 0] = unified.slice(1, 5).map((digits) => Number(digits ?? 1));
      const body = readBody([m, n], (each) => (/^[\t\n]/.test(each) ? ` ${each}` : each));
      return { starts: [m ? a - 1 : a, n ? b - 1 : b], lines: body, heading: unified[5] ?? "" };
    }
    const [, a, lastA = a, letter, b, lastB = b] = NORMAL.exec(line) ?? [];
    if (!letter || !/^[<>]/.test(lines[at] ?? "")) return undefined;
    const starts: Hunk["starts"] = [Number(a) - Number(letter !== "a"), Number(b) - Number(letter !== "d")];
    const translate = (each: Bytes): Bytes =>
      each.replace(/^---\n/, "").replace(/^([<>]) ?/, (_, sign) => (sign === "<" ? "-" : "+"));
    return { starts, lines: readBody([Number(lastA) - starts[0], Number(lastB) - starts[1]], translate), heading: "" };
  }

  while (at < lines.length) {
    const line = lines[at++] as Bytes;
    const number = at;
    const hunk = readHunk(line);
    if (hunk) {
      patch.line ||= number;
      patch.hunks.push(hunk);
      continue;
    }
    if (/^(\*{15}|GIT binary patch)/.test(line))
      refuse("patch: a context diff or a binary diff", "Use a unified diff.");
    if (patch.hunks.length > 0 || (patch.isGit && line.startsWith("diff --git "))) finish();
    patch.lead.push(line);
    const plain = line.replace(/\r?\n$/, "");
    const [old, added] = patch.sides;
    if (/^(---|\+\+\+) /.test(plain)) {
      Object.assign(plain[0] === "-" ? old : added, readHeader(plain.slice(4)));
      patch.stripsReturns = !isBinary && line.endsWith("\r\n");
    }
    const names = new RegExp(`^diff --git (${NAME}|.*?) (${NAME}|b/.*|[^ ]*)$`, "s").exec(plain);
    if (names) [patch.isGit, old.name, added.name] = [true, unquote(names[1] as Bytes), unquote(names[2] as Bytes)];
    if (!patch.isGit) continue;
    patch.move ??= /^(rename|copy) from /.exec(plain)?.[1];
    const [, which, mode] = /^(old|new|new file|deleted file) mode (\d+)$/.exec(plain) ?? [];
    if (/ 1[26]0000$/.test(plain)) refuse("patch: a change to a symbolic link or a submodule", "Use ln.");
    if (which) (which.startsWith("new") ? added : old).mode = Number.parseInt(mode as Bytes, 8) & 0o777;
    if (which?.endsWith("file")) (which === "new file" ? old : added).isAbsent = true;
  }
  patch.isCut = isCut && patch.hunks.length > 0;
  finish();
  if (patches.length === 0 && text !== "") throw fatal("Only garbage was found in the patch input.");
  return patches;
}

export function reverse(patch: FilePatch): FilePatch {
  const swap = (line: Bytes): Bytes => (({ "-": "+", "+": "-" })[line.charAt(0)] ?? " ") + line.slice(1);
  const hunks = patch.hunks.map(
    ({ starts: [old, added], lines, heading }): Hunk => ({ starts: [added, old], lines: lines.map(swap), heading }),
  );
  return { ...patch, sides: [patch.sides[1], patch.sides[0]], hunks };
}
