const STRING = String.raw`"[^"\\\n]*(?:\\[^]\n?[^"\\\n]*)*"|'[^'\\\n]*(?:\\[^]\n?[^'\\\n]*)*'`;
const COMMENT = String.raw`//.*|/\*[^]*?\*/`;
/** Not as the name of a property, nor before a colon, where it is a key or a plain variable. */
const KEYWORD = String.raw`(?:async|await|eval|import)(?![\w$:])(?<!(?:[\w$]|[^.]\.)(?:async|await|eval|import))`;
/** A quote that opens no string, or one of the comments that scripts have from HTML. */
const ODD = `["']|<!--|-->`;
/** Outside any braces, this can only end a statement. */
const BEFORE_VAR = String.raw`;(?=\s*var\s)`;
const TOKEN = new RegExp(`${STRING}|${COMMENT}|[{}\`/]|${KEYWORD}|${ODD}|${BEFORE_VAR}`, "g");
const TEMPLATE_TEXT = /[^`\\$]*(?:(?:\\[\s\S]|\$(?!\{))[^`\\$]*)*(?:`|\$\{)/y;
const REGEX_REST = /(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+\//y;

/** These two look back from just after a slash. Whatever neither matches takes a parser to tell apart. */
const OPENS_REGEX = /(?<=(?:[(,=:[!&|?{;]|=>)\s*\/)/y;
const DIVIDES =
  /(?<=[\w$\]] ?\/)(?<!\b(?:return|typeof|case|in|of|instanceof|new|delete|void|throw|do|else|yield|await|extends) ?\/)/y;

interface Skimmed {
  /** The brace that closes the block, or the end of the text. Absent if the code may hold something to rewrite. */
  end?: number;
  /** Up to here there are only whole statements, with nothing to rewrite. */
  clearTo: number;
  /** How far it looked. */
  reached: number;
}

/** Passes over code from `start` to the end of its block, without parsing it. */
export function skim(code: string, start: number): Skimmed {
  /** For each open brace, whether it is a template's. */
  const braces: boolean[] = [];
  let commentEnd = -1;
  let clearTo = start;
  let reached = start;
  let at: number | undefined = start;
  while (at !== undefined) {
    TOKEN.lastIndex = at;
    const [token] = TOKEN.exec(code) ?? [];
    if (token === undefined) return { end: code.length, clearTo, reached: code.length };
    const previous: number = at;
    at = reached = TOKEN.lastIndex;
    if (token === "{") braces.push(false);
    else if (token === ";") clearTo = braces.length === 0 ? at : clearTo;
    else if (token === "}" && braces.length === 0) return { end: at - 1, clearTo, reached };
    else if (token === "`" || (token === "}" && braces.pop())) {
      at = after(TEMPLATE_TEXT, code, at);
      if (at !== undefined && code[at - 1] === "{") braces.push(true);
    } else if (token === "/") {
      if (previous === commentEnd && code.slice(previous, at - 1).trim() === "") break;
      at = afterSlash(code, at);
    } else if (token[0] === "/") commentEnd = at;
    else if (token !== "}" && !isString(token)) break;
  }
  return { clearTo, reached };
}

function afterSlash(code: string, at: number): number | undefined {
  if (after(OPENS_REGEX, code, at)) return after(REGEX_REST, code, at);
  return after(DIVIDES, code, at) ?? (after(REGEX_REST, code, at) === undefined ? at : undefined);
}

function isString(token: string): boolean {
  return token.length > 1 && (token[0] === '"' || token[0] === "'");
}

function after(pattern: RegExp, code: string, start: number): number | undefined {
  pattern.lastIndex = start;
  return pattern.test(code) ? pattern.lastIndex : undefined;
}
