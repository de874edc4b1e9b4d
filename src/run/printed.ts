import { isUtf8 } from "node:buffer";
import { asBuffer } from "../util/bytes.ts";

/** The first bytes of a UTF-8 character, read as Latin-1. */
const UNFINISHED = /(?:[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})$/;

/** Text, or bytes that are not UTF-8. */
type Piece = string | Buffer;

/** What one attempt has printed to one stream. */
export class Printed {
  readonly #onPiece: (piece: Piece) => void;
  readonly #joined: Piece[] = [];
  readonly #recent: Piece[] = [];
  /** A character that the next write may finish. */
  #held = "";

  constructor(onPiece: (piece: Piece) => void) {
    this.#onPiece = onPiece;
  }

  write(data: string | Uint8Array): void {
    if (typeof data === "string") {
      this.#release();
      this.#add(data);
      return;
    }
    const bytes = Buffer.concat([Buffer.from(this.#held, "latin1"), data]);
    this.#held = UNFINISHED.exec(bytes.subarray(-3).toString("latin1"))?.[0] ?? "";
    const whole = bytes.subarray(0, bytes.length - this.#held.length);
    this.#add(isUtf8(whole) ? whole.toString() : whole);
  }

  /** Call it now and then: many short pieces take many times their size. */
  compact(): void {
    if (this.#recent.length > 0) this.#joined.push(joined(this.#recent.splice(0)));
  }

  end(): Piece {
    this.#release();
    this.compact();
    return joined(this.#joined);
  }

  #release(): void {
    if (this.#held !== "") this.#add(Buffer.from(this.#held, "latin1"));
    this.#held = "";
  }

  #add(piece: Piece): void {
    if (piece.length === 0) return;
    this.#recent.push(piece);
    this.#onPiece(piece);
  }
}

function joined(pieces: Piece[]): Piece {
  return pieces.every((piece) => typeof piece === "string") ? pieces.join("") : Buffer.concat(pieces.map(asBuffer));
}
