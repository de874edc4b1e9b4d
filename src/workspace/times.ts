/** A time as `utimes` takes it. It is text, because Node and memfs read a negative number as the present. */
export function inSeconds(ms: number): string {
  return String(ms / 1000);
}
