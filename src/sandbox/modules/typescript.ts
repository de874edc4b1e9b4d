import { SourceMap } from "node:module";
import { library, unload } from "./libraries.ts";
import { blank, InvalidSource, type Origin, type Rewritten, through, unmoved } from "./positions.ts";

/** Beyond this, the memory that amaro has grown to is worth more than the time to load it again. */
const LARGE_SOURCE = 500_000;

/** What amaro throws. */
interface Complaint {
  code?: string;
  message: string;
  startLine: number;
  startColumn: number;
}

function transform(source: string, mode: "strip-only" | "transform"): Rewritten {
  try {
    const { code, map } = library("amaro").transformSync(source, { mode, sourceMap: mode === "transform" });
    return { code, origin: map === undefined ? unmoved : originIn(map) };
  } catch (thrown) {
    const { code, message, startLine, startColumn } = thrown as Complaint;
    // Enums, namespaces and parameter properties have no JavaScript form that keeps every position.
    if (code === "UnsupportedSyntax" && mode === "strip-only") return transform(source, "transform");
    if (code === "UnsupportedSyntax" || code === "InvalidSyntax") {
      throw new InvalidSource(message, { line: startLine, column: startColumn + 1 });
    }
    unload("amaro");
    throw new RangeError(message);
  } finally {
    if (source.length > LARGE_SOURCE) unload("amaro");
  }
}

function originIn(map: string): Origin {
  return (position) => {
    const entry = new SourceMap(JSON.parse(map)).findEntry(position.line - 1, position.column - 1);
    return "originalLine" in entry ? { line: entry.originalLine + 1, column: entry.originalColumn + 1 } : position;
  };
}

export function stripTypes(source: string): Rewritten {
  return transform(source, "strip-only");
}

/** For a snippet with a top-level `return`, which amaro accepts only in a function. */
export function stripTypesInBody(source: string): Rewritten {
  const above: Origin = ({ line, column }) => ({ line: line - 1, column });
  try {
    const { code, origin } = stripTypes(`async function body() {\n${source}\n}`);
    const start = code.indexOf("{") + 1;
    return {
      code: blank(code.slice(0, start)) + code.slice(start, code.lastIndexOf("}")),
      origin: through(origin, above),
    };
  } catch (error) {
    throw error instanceof InvalidSource ? new InvalidSource(error.message, above(error.position)) : error;
  }
}
