import { parseModule } from "./parser.ts";

const ASKS_IF_MAIN =
  /\b(?:require\.main|import\.meta\.main|module\.parent|process\.mainModule|argv(?:\[1\]|\.at\(1\)))/;
const EXPORTED_NAME =
  /\b(?:export\s+default\s|module\.exports\s*=)\s*(?:async\s+)?(?:function\s+)?([\w$]+)|[{,]\s*([\w$]+)\s+as\s+default\b/;
const KEYWORD = /^(?:async|await|function|new|\d+)$/;

/** Whether a script starts its own work, as one written for Node does. To call its export would do that work twice. */
export function startsItself(code: string): boolean {
  if (ASKS_IF_MAIN.test(code)) return true;
  const found = EXPORTED_NAME.exec(code);
  const name = found?.[1] ?? found?.[2];
  // A name that is written once is never called, and most scripts then need no parser.
  if (!name || KEYWORD.test(name) || code.indexOf(name) === code.lastIndexOf(name)) return false;
  return callsAsItLoads(code, name);
}

/** The top level counts, and so does a function that it calls where the function is written. */
function callsAsItLoads(code: string, name: string): boolean {
  let lastCallAt = -1;
  let found = false;
  try {
    parseModule(code, { typed: true, isSnippet: true, live: false }, (node, inFunction) => {
      if (node.type !== "CallExpression") return;
      const { callee } = node;
      if (callee.type === "Identifier" && callee.name === name) lastCallAt = callee.start;
      if (!inFunction && lastCallAt >= callee.start && lastCallAt < callee.end) {
        found ||= callee.type === "Identifier" || callee.type.endsWith("FunctionExpression");
      }
    });
  } catch {
    // V8 reads the code next, and says better what is wrong with it.
  }
  return found;
}
