const STRING = String.raw`"[^"\\\n]*(?:\\[^]\n?[^"\\\n]*)*"|'[^'\\\n]*(?:\\[^]\n?[^'\\\n]*)*'`;
const COMMENT = String.raw`//.*|/\*[^]*?\*/`;
/** Not as the name of a property. `await` needs `async` around it. */
const KEYWORD = String.raw`\b(?<![^.]\.)(?:async|eval|import)\b`;
/** A quote that opens no string, or one of the comments that scripts have from HTML. */
const ODD = `["']|<!--|-->`;
const TOKEN = new RegExp(`${STRING}|${COMMENT}|[{}\`/]|${KEYWORD}|${ODD}`, "g");
const TEMPLATE_TEXT = /[^`\\$]*(?:(?:\\[\s\S]|\$(?!\{))[^`\\$]*)*(?:`|\$\{)/y;
const REGEX_REST = /(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+\//y;

/** These two look back from just after a slash. Whatever neither matches takes a parser to tell apart. */
const OPENS_REGEX = /(?<=[(,=:[!&|?{;]\s*\/)/y;
const DIVIDES =
  /(?<=[\w$\]] ?\/)(?<!\b(?:return|typeof|case|in|of|instanceof|new|delete|void|throw|do|else|yield|await|extends) ?\/)/y;

/**
 * Passes over code without parsing it, from `start` to the brace that closes its block or to the end of the text, and
 * gives that offset. Gives nothing if the code may hold something to rewrite.
 */
export function skim(code: string, start: number): number | undefined {
  /** For each open brace, whether it is a template's. */
  const braces: boolean[] = [];
  let commentEnd = -1;
  let at: number | undefined = start;
  while (at !== undefined) {
    TOKEN.lastIndex = at;
    const [token] = TOKEN.exec(code) ?? [];
    if (token === undefined) return code.length;
    const previous: number = at;
    at = TOKEN.lastIndex;
    if (token === "{") braces.push(false);
    else if (token === "}" && braces.length === 0) return at - 1;
    else if (token === "`" || (token === "}" && braces.pop())) {
      at = after(TEMPLATE_TEXT, code, at);
      if (at !== undefined && code[at - 1] === "{") braces.push(true);
    } else if (token === "/") {
      if (previous === commentEnd && code.slice(previous, at - 1).trim() === "") return undefined;
      at = after(OPENS_REGEX, code, at) ? after(REGEX_REST, code, at) : after(DIVIDES, code, at);
    } else if (token[0] === "/") commentEnd = at;
    else if (token !== "}" && !isString(token)) return undefined;
  }
  return undefined;
}

function isString(token: string): boolean {
  return token.length > 1 && (token[0] === '"' || token[0] === "'");
}

function after(pattern: RegExp, code: string, start: number): number | undefined {
  pattern.lastIndex = start;
  return pattern.test(code) ? pattern.lastIndex : undefined;
}
