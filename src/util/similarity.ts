/** How many bytes a text has of each piece: a line, or 64 bytes of one. */
export type Fingerprint = { size: number; pieces: Map<string, number> };

export function fingerprint(bytes: string): Fingerprint {
  const pieces = new Map<string, number>();
  for (const [piece] of bytes.replaceAll("\r\n", "\n").matchAll(/[^\n]{0,63}\n|[^\n]{1,64}/g)) {
    pieces.set(piece, (pieces.get(piece) ?? 0) + piece.length);
  }
  return { size: bytes.length, pieces };
}

/** The share of the larger text that the other has too, from 0 to 1. Git takes a half for a rename. */
export function similarity(a: Fingerprint, b: Fingerprint): number {
  let shared = 0;
  for (const [piece, bytes] of a.pieces) shared += Math.min(bytes, b.pieces.get(piece) ?? 0);
  return shared / Math.max(a.size, b.size, 1);
}
