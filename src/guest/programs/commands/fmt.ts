import { type Bytes, Failure, type Process, parseOptions, refuse, splitLines } from "../system.ts";
import { eachInput, joinLines } from "./shared/operands.ts";
import { parseSize } from "./shared/sizes.ts";

const OPTIONS = { width: "-w --width=", splitOnly: "-s --split-only", uniform: "-u --uniform-spacing" } as const;
const MAX_WIDTH = 2500;
const SENTENCE_END = /[.?!][)\]'"]*$/;

interface Word {
  text: Bytes;
  /** How many spaces follow it. */
  space: number;
  endsSentence: boolean;
}

/** The cheapest way to set the words from some word on. */
interface Layout {
  cost: number;
  /** Its first line's length, and the word after that line. */
  length: number;
  next: number;
}

function wordsOf(line: Bytes, uniform: boolean): Word[] {
  return Array.from(line.matchAll(/([^ ]+)( *)/g), ({ 0: whole, 1: text = "", 2: gap = "", index }) => {
    const isLast = index + whole.length === line.length;
    const endsSentence = SENTENCE_END.test(text) && (isLast || gap.length > 1);
    return { text, endsSentence, space: isLast || uniform ? (endsSentence ? 2 : 1) : gap.length };
  });
}

/** How badly a line would start at word `at`. The weights are GNU's. */
function costOfBreak(words: Word[], at: number): number {
  const [earlier, before, word] = [words[at - 2], words[at - 1], words[at] as Word];
  let cost = 4900;
  if (before && SENTENCE_END.test(before.text)) cost += before.endsSentence ? -2500 : 360_000;
  else if (before && /[!-/:-@[-`{-~]$/.test(before.text)) cost -= 1600;
  else if (before && earlier?.endsSentence) cost += Math.floor(40_000 / (before.text.length + 2));
  if (/^[(['`"]/.test(word.text)) return cost - 1600;
  return word.endsSentence || at === words.length - 1 ? cost + Math.floor(22_500 / (word.text.length + 2)) : cost;
}

function fill(words: Word[], indent: Bytes, width: number): Bytes[] {
  const goal = Math.floor((width * 187) / 200);
  const layouts = new Array<Layout>(words.length);
  for (let start = words.length - 1; start >= 0; start--) {
    let best: Layout = { cost: Infinity, length: 0, next: 0 };
    let length = indent.length;
    for (let next = start + 1; next <= words.length; next++) {
      const { text, space } = words[next - 1] as Word;
      length += text.length;
      if (next > start + 1 && length >= width) break;
      const rest = layouts[next];
      const raggedness = rest && rest.next < words.length ? 50 * (length - rest.length) ** 2 : 0;
      const cost = rest ? rest.cost + 100 * (goal - length) ** 2 + raggedness : 0;
      if (cost < best.cost) best = { cost, length, next };
      length += space;
    }
    layouts[start] = { ...best, cost: best.cost + costOfBreak(words, start) };
  }
  const lines: Bytes[] = [];
  for (let start = 0, layout = layouts[0]; layout; start = layout.next, layout = layouts[start]) {
    const line = words.slice(start, layout.next).map(({ text, space }) => text + " ".repeat(space));
    lines.push((indent + line.join("")).slice(0, layout.length));
  }
  return lines;
}

export async function fmt(process: Process): Promise<void> {
  const { options, operands } = parseOptions(process, OPTIONS, { number: "width" });
  const width = parseSize(options.width ?? "75", "invalid width");
  if (width > MAX_WIDTH) throw new Failure(`invalid width: '${width}'`);
  await eachInput(process, operands, async (input) => {
    const text = await input.readAll();
    if (text.includes("\t")) refuse("fmt: text with tabs", "Pass it through expand first.");
    const paragraphs: { indent: Bytes; words: Word[] }[] = [];
    for (const line of splitLines(text)) {
      const [indent = ""] = /^ */.exec(line) ?? [];
      const [words, last] = [wordsOf(line, options.uniform ?? false), paragraphs.at(-1)];
      const goesOn = !options.splitOnly && words.length > 0 && last?.indent === indent && last.words.length > 0;
      if (goesOn) for (const word of words) last.words.push(word);
      else paragraphs.push({ indent, words });
    }
    await process.stdout.write(
      joinLines(paragraphs.flatMap(({ indent, words }) => (words.length > 0 ? fill(words, indent, width) : ""))),
    );
  });
}
