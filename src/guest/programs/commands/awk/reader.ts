import { isAscii, type Locale, refuse, type Stream } from "../../system.ts";
import type { Regex } from "../regex.ts";

/** `RS`: one character, a pattern, or "" for paragraphs. */
export type Separator = string | Regex;

/** The records of one stream. */
export class Reader {
  /** What ended the last record. */
  terminator = "";
  /**
   * The name by which the program opened this stream a second time. Each opening has its own buffer in gawk, so the
   * sizes of its reads decide which of them gets a record that is still left.
   */
  reopenedAs: string | undefined;
  readonly stream: Stream;
  readonly #locale: Locale;
  #text = "";
  #at = 0;
  #ended = false;

  constructor(stream: Stream, locale: Locale) {
    this.stream = stream;
    this.#locale = locale;
  }

  /** The next record, if it has been read already. */
  take(separator: Separator): string | undefined {
    const text = this.#text;
    if (separator === "") while (text[this.#at] === "\n") this.#at++;
    const start = this.#at;
    if (start >= text.length) return undefined;
    if (this.reopenedAs !== undefined)
      refuse(`awk: opening "${this.reopenedAs}" again before its end`, "Use getline without <, or a single name.");
    let end: number;
    if (typeof separator === "string" && separator !== "") {
      end = text.indexOf(separator, start);
      this.terminator = separator;
    } else {
      if (!this.#ended) return undefined;
      const match = findTerminator(text, start, separator);
      end = match?.index ?? -1;
      this.terminator = match?.[0] ?? "";
    }
    if (end < 0) {
      if (!this.#ended) return undefined;
      end = text.length;
      this.terminator = "";
    }
    this.#at = end + this.terminator.length;
    return text.slice(start, end);
  }

  /** The next record, or `undefined` at the end. Only records that one character ends are streamed. */
  async read(separator: Separator): Promise<string | undefined> {
    const streams = typeof separator === "string" && separator !== "" && isAscii(separator);
    for (;;) {
      const record = this.take(separator);
      if (record !== undefined || this.#ended) return record;
      const block = await (streams ? this.stream.readBlock(separator) : this.stream.readAll());
      this.#ended = !streams || block === undefined;
      this.#text = this.#text.slice(this.#at) + this.#locale.decode(block ?? "");
      this.#at = 0;
    }
  }
}

function findTerminator(text: string, start: number, separator: Separator): { 0: string; index: number } | null {
  if (typeof separator === "string") return Object.assign(/\n{2,}|\n$/g, { lastIndex: start }).exec(text);
  let match = separator.exec(text, start);
  while (match?.[0] === "") match = match.index < text.length ? separator.exec(text, match.index + 1) : null;
  return match;
}
