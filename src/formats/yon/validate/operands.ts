import type { Location } from "../report.ts";

/** A value as a document gives it. */
export type Operand =
  | { kind: "literal"; value: unknown }
  /** Unquoted text. It is a reference if it has a reference's prefix, or stands in `in` and names something. */
  | { kind: "word"; text: string }
  | { kind: "list"; items: Operand[] }
  | { kind: "map"; entries: Map<string, Operand> };

/** An `@INPUT` or an `@OUTPUT`. */
export interface Port {
  name: string;
  rid?: string;
  type?: string;
  /** A JSON Schema. */
  schema?: Record<string, unknown>;
  required: boolean;
  /** For an input that the caller leaves out. */
  fallback?: unknown;
  place: Location;
}
