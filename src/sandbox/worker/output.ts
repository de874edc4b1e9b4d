import { StringDecoder } from "node:string_decoder";

/** Turns what a guest writes to one of its streams into text, and passes it on. */
export class Output {
  /** Some bytes were not UTF-8, and were replaced. */
  isLossy = false;
  readonly #print: (text: string) => void;
  /** Holds a character that is split between two writes. */
  #decoder: StringDecoder | undefined;
  #validator: InstanceType<typeof TextDecoder> | undefined;

  constructor(print: (text: string) => void) {
    this.#print = print;
  }

  write(data: string | Uint8Array): void {
    if (typeof data === "string") {
      this.flush();
      this.#print(data);
    } else {
      this.#decoder ??= new StringDecoder();
      this.isLossy ||= !this.#isValid(data);
      this.#print(this.#decoder.write(data));
    }
  }

  /** Gives up on the rest of a split character. */
  flush(): void {
    const rest = this.#decoder?.end();
    if (!rest) return;
    this.isLossy = true;
    this.#print(rest);
  }

  #isValid(bytes: Uint8Array): boolean {
    this.#validator ??= new TextDecoder("utf-8", { fatal: true });
    try {
      this.#validator.decode(bytes, { stream: true });
      return true;
    } catch {
      return false;
    }
  }
}
