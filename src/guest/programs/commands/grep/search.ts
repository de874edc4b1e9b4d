import { type Bytes, fromText, type Process, type Stream } from "../../system.ts";
import { nextCharacter } from "../regex.ts";
import type { Settings } from "./settings.ts";

const FLUSH_LENGTH = 65_536;

/** Searches one input after another, and prints what it finds. */
export class Search {
  found = false;
  readonly #process: Process;
  readonly #settings: Settings;
  #output: Bytes = "";
  #hasPrinted = false;

  #prefix: Bytes | undefined;
  #selected = 0;
  #hidesLines = false;
  #hidBinaryLine = false;
  /** A selected line of this block needs no context, no number and no encoding. */
  #printsAsIs = false;
  /** Whole lines: the last few of the block before, if they may yet be context, and then the current block. */
  #text = "";
  /** Where the last printed line ends in `#text`, or -1 if that was before it. */
  #printedTo = -1;
  #afterLeft = 0;
  #searchedTo = 0;
  /** The line number and byte offset at the position `#countedTo`. */
  #countedTo = 0;
  #line = 1;
  #offset = 0;

  constructor(process: Process, settings: Settings) {
    this.#process = process;
    this.#settings = settings;
  }

  flush(): void | Promise<void> {
    const output = this.#output;
    this.#output = "";
    return this.#process.stdout.write(output);
  }

  async scan(stream: Stream | undefined, name: Bytes, inFolder: boolean): Promise<void> {
    const { options, list, binary, lineEnd, locale, showsName = inFolder } = this.#settings;
    const wantsLines = !(options.quiet || options.count || list);
    let limit = options.quiet || list ? Math.min(1, this.#settings.maxCount) : this.#settings.maxCount;
    this.#prefix = showsName ? name : undefined;
    this.#hidesLines = !wantsLines;
    this.#hidBinaryLine = false;
    this.#text = "";
    this.#selected = this.#afterLeft = this.#countedTo = this.#offset = 0;
    this.#printedTo = -1;
    this.#line = 1;
    const { before, after, separator } = this.#settings;
    const isBare =
      before + after === 0 && separator === undefined && !(options.only || options.number || options.offset);
    let beforeBinary: number | undefined;
    while (this.#selected < limit || this.#afterLeft > 0) {
      // A NUL after the last whole line at hand also makes the lines before it binary.
      const ahead = (await stream?.read()) ?? "";
      stream?.unread(ahead);
      let block = await stream?.readBlock(lineEnd);
      if (block === undefined) break;
      if (binary !== "text" && lineEnd === "\n" && (ahead.includes("\0") || block.includes("\0"))) {
        if (binary === "without-match") {
          this.#selected = 0;
          break;
        }
        block = block.replaceAll("\0", "\n");
        beforeBinary ??= this.#selected;
        this.#hidesLines = true;
        if (wantsLines) limit = Math.min(limit, beforeBinary + 1);
      }
      if (!block.endsWith(lineEnd)) block += lineEnd;
      const text = locale.decode(block);
      this.#printsAsIs = isBare && text === block && !this.#hidesLines;
      this.#search(text, limit);
      if (this.#output.length > FLUSH_LENGTH || stream?.channel.kind !== "file") await this.flush();
    }
    // After -m, the next reader of a shared file goes on from the last selected line.
    if (this.#selected === this.#settings.maxCount && stream?.channel.kind === "file")
      stream.unread(fromText(this.#text.slice(this.#searchedTo)));
    this.found ||= this.#selected > 0;
    if (options.quiet) return;
    if (list && this.#selected > 0 === (list === "with")) this.#output += name + (options.nulAfterName ? "\0" : "\n");
    if (!list && options.count) this.#output += `${this.#name(":")}${this.#selected}\n`;
    if (wantsLines && binary === "binary" && (this.#hidBinaryLine || this.#selected > (beforeBinary ?? Infinity))) {
      await this.flush();
      this.#process.warn(`${name}: binary file matches`);
    }
  }

  #search(block: string, limit: number): void {
    const { regex, lineEnd, options, before } = this.#settings;
    const kept = this.#linesBefore(this.#text.length, before);
    if (!this.#hidesLines) this.#countTo(kept);
    this.#countedTo = 0;
    this.#printedTo = Math.max(-1, this.#printedTo - kept);
    let at = this.#text.length - kept;
    const text = this.#text.slice(kept) + block;
    const name = this.#name(":");
    this.#text = text;
    // Matches come in runs, in which a look ahead finds only the next line.
    let isInRun = false;
    // Selected lines in a row that need no name are printed as one piece.
    let [runStart, runEnd] = [0, 0];
    while (at < text.length && this.#selected < limit) {
      if (!options.invert && !isInRun) {
        const candidate = regex.skip(text, at);
        if (candidate < 0 || candidate >= text.length) break;
        if (candidate > at) at = text.lastIndexOf(lineEnd, candidate - 1) + 1;
      }
      const end = text.indexOf(lineEnd, at);
      isInRun = regex.test(text.slice(at, end)) === !options.invert;
      if (isInRun) {
        this.#selected++;
        if (!this.#printsAsIs) this.#select(at);
        else {
          if (name || at > runEnd) {
            this.#output += text.slice(runStart, runEnd) + name;
            runStart = at;
          }
          runEnd = end + 1;
        }
      }
      at = end + 1;
    }
    this.#output += text.slice(runStart, runEnd);
    this.#searchedTo = at;
    this.#printAfter(text.length);
  }

  #select(start: number): void {
    const { before, after, separator } = this.#settings;
    if (!this.#hidesLines) {
      this.#printAfter(start);
      let at = this.#linesBefore(start, before);
      if (separator !== undefined && this.#hasPrinted && at !== this.#printedTo) this.#output += `${separator}\n`;
      for (; at < start; at = this.#printedTo) this.#print(at, "-");
      this.#print(start, ":");
      this.#afterLeft = after;
    }
    this.#hasPrinted = true;
  }

  #printAfter(end: number): void {
    if (this.#hidesLines) this.#afterLeft = 0;
    for (; this.#afterLeft > 0 && this.#printedTo < end; this.#afterLeft--) this.#print(this.#printedTo, "-");
  }

  /** Where the context before a line starts. */
  #linesBefore(start: number, count: number): number {
    let at = start;
    for (let n = 0; n < count && at > Math.max(0, this.#printedTo); n++) {
      at = at === 1 ? 0 : this.#text.lastIndexOf(this.#settings.lineEnd, at - 2) + 1;
    }
    return at;
  }

  #countTo(position: number): void {
    const { options, lineEnd } = this.#settings;
    if (options.offset) this.#offset += fromText(this.#text.slice(this.#countedTo, position)).length;
    if (options.number) {
      const text = this.#text;
      for (
        let at = text.indexOf(lineEnd, this.#countedTo);
        at >= 0 && at < position;
        at = text.indexOf(lineEnd, at + 1)
      )
        this.#line++;
    }
    this.#countedTo = position;
  }

  #print(start: number, sign: ":" | "-"): void {
    const { regex, lineEnd, options } = this.#settings;
    this.#printedTo = this.#text.indexOf(lineEnd, start) + 1;
    const line = this.#text.slice(start, this.#printedTo - 1);
    if (!options.only) {
      this.#emit(start, line, sign);
      return;
    }
    for (let match = regex.exec(line, 0); match; ) {
      const { 0: part, index } = match;
      if (part) this.#emit(start + index, part, sign);
      const from = part ? index + part.length : nextCharacter(line, index);
      match = from < line.length ? regex.exec(line, from) : null;
    }
  }

  #emit(start: number, text: string, sign: string): void {
    const { options, lineEnd, binary, locale } = this.#settings;
    if (binary !== "text" && !locale.bytes && !text.isWellFormed()) {
      this.#hidBinaryLine = true;
      return;
    }
    this.#countTo(start);
    const place = (options.number ? this.#line + sign : "") + (options.offset ? this.#offset + sign : "");
    this.#output += this.#name(sign) + place + fromText(text) + lineEnd;
  }

  #name(sign: string): Bytes {
    return this.#prefix === undefined ? "" : this.#prefix + (this.#settings.options.nulAfterName ? "\0" : sign);
  }
}
