import { type Bytes, refuse } from "../../system.ts";

export interface Match {
  start: number;
  end: number;
  /** `$&` at 0, and then `$1` and the rest. */
  group(number: number): Bytes;
}

export interface State {
  /** `$_` */
  record: Bytes;
  /** `$.` */
  number: number;
  /** The last match that succeeded in this record. */
  match?: Match;
  /** `$\` */
  lineEnd: Bytes;
  printed: Bytes;
}

const SUBSET =
  "It has -p and -n with s///, print and next, each under an if or unless. For more, use sed, awk or node -e.";

export function unsupported(what: Bytes, instead = SUBSET): never {
  refuse(`perl: ${what}`, instead);
}
