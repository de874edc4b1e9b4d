import { StringDecoder } from "node:string_decoder";

/** Turns what a guest writes to one of its streams into text, and passes it on. */
export class Output {
  readonly #print: (text: string) => void;
  /** Holds a character that is split between two writes. */
  #decoder: StringDecoder | undefined;

  constructor(print: (text: string) => void) {
    this.#print = print;
  }

  write(data: string | Uint8Array): void {
    if (typeof data === "string") {
      this.flush();
      this.#print(data);
    } else {
      this.#decoder ??= new StringDecoder();
      this.#print(this.#decoder.write(data));
    }
  }

  /** Gives up on the rest of a split character. */
  flush(): void {
    if (this.#decoder) this.#print(this.#decoder.end());
  }
}
