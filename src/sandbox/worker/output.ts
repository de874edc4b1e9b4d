import { StringDecoder } from "node:string_decoder";

/** What a guest wrote to one of its streams. */
export class Output {
  #text = "";
  /** Holds a character that is split between two writes. */
  #decoder: StringDecoder | undefined;

  write(data: string | Uint8Array): void {
    if (typeof data === "string") this.#text = this.toString() + data;
    else {
      this.#decoder ??= new StringDecoder();
      this.#text += this.#decoder.write(data);
    }
  }

  toString(): string {
    return this.#text + (this.#decoder?.end() ?? "");
  }
}
