/** The escape sequence for each of readline's moves. */

const csi = (command: string): string => `\x1b[${command}`;

export const SEQUENCES = {
  cursorTo: (x: number, y?: number): string => csi(y === undefined ? `${x + 1}G` : `${y + 1};${x + 1}H`),
  moveCursor: (dx: number, dy?: number): string =>
    (dx ? csi(dx < 0 ? `${-dx}D` : `${dx}C`) : "") + (dy ? csi(dy < 0 ? `${-dy}A` : `${dy}B`) : ""),
  clearLine: (direction: number): string => csi(direction < 0 ? "1K" : direction > 0 ? "0K" : "2K"),
  clearScreenDown: (): string => csi("0J"),
};

/** One function for each move, made from the function that spells it. */
export function forEachMove<T>(make: (spell: (...args: number[]) => string) => T): Record<string, T> {
  return Object.fromEntries(Object.entries(SEQUENCES).map(([name, spell]) => [name, make(spell)]));
}
