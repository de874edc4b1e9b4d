/** Letters, marks, digits and `_`, in any script. */
const WORD = "\\p{IDC}";

const POSIX_CLASSES: Record<string, string> = {
  alnum: "A-Za-z0-9",
  alpha: "A-Za-z",
  ascii: "\\x00-\\x7f",
  blank: " \\t",
  cntrl: "\\x00-\\x1f\\x7f",
  digit: "0-9",
  graph: "!-~",
  lower: "a-z",
  print: " -~",
  punct: "!-/:-@\\[-`{-~",
  space: "\\s",
  upper: "A-Z",
  word: "\\w",
  xdigit: "0-9A-Fa-f",
};

const ANCHORS: Record<string, string> = {
  "\\A": "^",
  "\\z": "$",
  "\\b": `(?:(?<=${WORD})(?!${WORD})|(?<!${WORD})(?=${WORD}))`,
  "\\B": `(?:(?<=${WORD})(?=${WORD})|(?<!${WORD})(?!${WORD}))`,
};

const ESCAPE = String.raw`\\[pPxu]\{[^}]*\}|\\[pP]\w|\\.`;
/** A `]` that comes first in a set belongs to it. */
const SET = String.raw`\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]`;
const TOKEN = new RegExp(String.raw`${ESCAPE}|${SET}|\{\d+(?:,\d*)?\}|\(\?P<|[{}\]]`, "gsu");
/** A `-` beside a class makes no range. */
const IN_SET = new RegExp(String.raw`${ESCAPE}|\[:\^?\w+:\]|\]|(?<=\\[dsw])-|-(?=\\[dsw])`, "gisu");

function translateEscape(token: string): string {
  if (/^\\\W$/u.test(token) || token === "\\_") return RegExp.escape(token.slice(1));
  if (token === "\\w" || token === "\\W") return token === "\\w" ? WORD : "\\P{IDC}";
  return token.replace(/^\\x\{/, "\\u{").replace(/^(\\[pP])(\w)$/, "$1{$2}");
}

function translateMember(token: string): string {
  if (token.startsWith("\\")) return translateEscape(token);
  if (token.length === 1) return `\\${token}`;
  const name = token.slice(2, -2);
  if (!Object.hasOwn(POSIX_CLASSES, name)) throw new Error(`The pattern has an unknown class, ${token}.`);
  return POSIX_CLASSES[name] as string;
}

function translateToken(token: string): string {
  if (token === "\\n") throw new Error("A pattern is matched against one line at a time, so it cannot hold \\n.");
  if (token === "\\<" || token === "\\>") throw new Error(`${token} has two meanings. Write ${token[1]} or \\b.`);
  if (token === "(?P<") return "(?<";
  if (token.length === 1) return `\\${token}`;
  if (token.startsWith("[")) return `${token.slice(0, -1).replace(IN_SET, translateMember)}]`;
  return ANCHORS[token] ?? (token.startsWith("\\") ? translateEscape(token) : token);
}

/**
 * Models write ripgrep's dialect, some of which JavaScript would reject or silently read as something else. Under the
 * flag `u`, an escape that is not translated here is an error and not a letter.
 */
export function compilePattern(pattern: string, ignoreCase = false): RegExp {
  const source = pattern.replace(/^\(\?i\)/, "").replace(TOKEN, translateToken);
  return new RegExp(source, ignoreCase || pattern.startsWith("(?i)") ? "iu" : "u");
}

/** Whether the pattern looks for a CR, which is otherwise no part of a line that ends in CRLF. */
export function seeksCr(pattern: string): boolean {
  return /\\r/.test(pattern.replace(TOKEN, (token) => (token.startsWith("[^") || token === "\\\\" ? "" : token)));
}
