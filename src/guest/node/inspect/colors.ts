/** `inspect.colors` and `inspect.styles`, which scripts may change. */

type Codes = [on: number, off: number];

const HUES = ["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"];
const OTHER_NAMES = {
  grey: "gray",
  blackBright: "gray",
  bgGrey: "bgGray",
  bgBlackBright: "bgGray",
  faint: "dim",
  crossedout: "strikethrough",
  strikeThrough: "strikethrough",
  crossedOut: "strikethrough",
  conceal: "hidden",
  swapColors: "inverse",
  swapcolors: "inverse",
  doubleUnderline: "doubleunderline",
};

/** Eight hues from the code `first` on, which is a background's if it lies in the forties or the hundreds. */
function hues(first: 30 | 40 | 90 | 100): Record<string, Codes> {
  const isBackground = first === 40 || first === 100;
  return Object.fromEntries(
    HUES.map((hue, index) => {
      const shade = first < 90 ? hue : hue === "black" ? "gray" : `${hue}Bright`;
      const name = isBackground ? `bg${shade.charAt(0).toUpperCase()}${shade.slice(1)}` : shade;
      return [name, [first + index, isBackground ? 49 : 39]];
    }),
  );
}

export function makeColors(): Record<string, Codes> {
  const colors: Record<string, Codes> = Object.assign(Object.create(null), {
    reset: [0, 0],
    bold: [1, 22],
    dim: [2, 22],
    italic: [3, 23],
    underline: [4, 24],
    blink: [5, 25],
    inverse: [7, 27],
    hidden: [8, 28],
    strikethrough: [9, 29],
    doubleunderline: [21, 24],
    ...hues(30),
    ...hues(40),
    framed: [51, 54],
    overlined: [53, 55],
    ...hues(90),
    ...hues(100),
  });
  for (const [other, name] of Object.entries(OTHER_NAMES)) {
    Object.defineProperty(colors, other, { value: colors[name], writable: true, configurable: true });
  }
  return colors;
}

export const styles: Record<string, string> = Object.assign(Object.create(null), {
  special: "cyan",
  number: "yellow",
  bigint: "yellow",
  boolean: "yellow",
  undefined: "grey",
  null: "bold",
  string: "green",
  symbol: "green",
  date: "magenta",
  regexp: "red",
  module: "underline",
});
