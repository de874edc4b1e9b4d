/** What a guest wrote to one of its streams. */
export class Output {
  /** Bytes are kept until the end, because a character may be split between two writes. */
  readonly #chunks: (string | Uint8Array)[] = [];
  #text = "";

  write(data: string | Uint8Array): void {
    if (typeof data === "string") this.#text += data;
    else if (data.length > 0) {
      if (this.#text) this.#chunks.push(this.#text);
      this.#chunks.push(data.slice());
      this.#text = "";
    }
  }

  toString(): string {
    if (this.#chunks.length === 0) return this.#text;
    const bytes = this.#chunks.map((chunk) => (typeof chunk === "string" ? Buffer.from(chunk) : chunk));
    return Buffer.concat(bytes).toString() + this.#text;
  }
}
