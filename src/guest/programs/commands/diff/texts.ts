import { linesOf } from "../../../../util/lines.ts";
import { type Bytes, refuse, toText } from "../../system.ts";
import { compile } from "../regex.ts";
import { valuesOf } from "../shared/operands.ts";
import { type Change, findChanges, groupChanges } from "./changes.ts";
import { sideBySide } from "./columns.ts";
import { byLineFormats, hunk, normal, type Texts } from "./formats.ts";
import type { Settings } from "./settings.ts";

/** Compares two texts, and gives what to print under the files' names. */
export function compareTexts(old: Bytes, fresh: Bytes, settings: Settings): { differs: boolean; body: Bytes } {
  const { options, style, around } = settings;
  const split = (text: Bytes): Bytes[] => linesOf(options.stripsReturn ? text.replaceAll("\r\n", "\n") : text);
  const texts: Texts = [split(old), split(fresh)];
  const keyOf = (line: Bytes): Bytes => comparable(line, options);
  const changes = findChanges(...texts, around, keyOf);
  const isNoise = noiseTest(settings);
  const matters = (change: Change): boolean => change.some((span, side) => !texts[side]?.slice(...span).every(isNoise));
  const groups = groupChanges(changes, around).filter((group) => group.some(matters));
  const differs = groups.length > 0;
  const { oldFormat, newFormat, sameFormat } = options;
  if (options.columns || (oldFormat ?? newFormat ?? sameFormat) !== undefined) {
    if (!changes.every(matters)) refuse("diff: -B or -I with -y or a line format");
    const formats = { old: oldFormat ?? "%l\n", new: newFormat ?? "%l\n", same: sameFormat ?? "%l\n" };
    const body = options.columns
      ? sideBySide(texts, changes, Number(options.width ?? 130), !!options.hidesCommon)
      : byLineFormats(texts, changes, formats);
    return { differs, body };
  }
  function heading(line: number): Bytes {
    for (let at = line - 1; options.showsFunction && at >= 0; at--) {
      const start = /^[A-Za-z$_][^\n]{0,39}/.exec(texts[0][at] as Bytes)?.[0];
      if (start) return ` ${start.replace(/[ \t-\r]+$/, "")}`;
    }
    return "";
  }
  const pieces = style
    ? groups.map((group) => hunk(style, texts, group, around, heading))
    : groups.flat().map((change) => normal(texts, change));
  return { differs, body: pieces.join("") };
}

function comparable(line: Bytes, options: Settings["options"]): Bytes {
  const cased = options.ignoresCase ? line.replace(/[A-Z]+/g, (letters) => letters.toLowerCase()) : line;
  if (options.ignoresSpace) return cased.replace(/[ \t-\r]+/g, "");
  if (options.ignoresAmount) return cased.replace(/[ \t-\r]+/g, " ").replace(/ $/, "");
  return options.ignoresTrailing ? cased.replace(/(?<![ \t-\r])[ \t-\r]+$/, "") : cased;
}

/** Whether -B or -I says to pass over a line. */
function noiseTest({ options, given }: Settings): (line: Bytes) => boolean {
  const patterns = valuesOf(given, "ignoresMatching").map(toText);
  const regex =
    patterns.length > 0 ? compile(patterns, { syntax: "basic", ignoreCase: options.ignoresCase }) : undefined;
  return (line) =>
    (options.ignoresBlank && /^\n?$/.test(comparable(line, options))) || !!regex?.test(toText(line.replace(/\n$/, "")));
}
