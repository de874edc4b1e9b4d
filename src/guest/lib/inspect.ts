import extracted from "node-inspect-extracted";

type Util = typeof import("node:util");

/** Node's own inspector, as a package. It is the costliest thing that printing can load. */
export const { inspect, format, formatWithOptions, stripVTControlCharacters, getStringWidth } =
  extracted as unknown as Pick<Util, "inspect" | "format" | "formatWithOptions" | "stripVTControlCharacters"> & {
    getStringWidth(text: string): number;
  };
