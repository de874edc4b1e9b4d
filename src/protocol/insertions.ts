/**
 * Inside a guest's functions, the worker only ever adds text. Each addition follows a comment that gives its length, so
 * the guest can take it out again for `String(fn)`.
 */

/** The variables that added code uses. */
export const IMPORTER = "ºimport";
export const ASYNC = "ºasync";
export const EVAL = "ºeval";
export const KNOWN = "ºknown";
export const STARTED = "ºstarted";

/** Code without any of these words runs as it is written. */
export const REWRITTEN_WORD = /(?:async|await|eval|import)(?![\w$])(?<![\w$](?:async|await|eval|import))/;

const MARK = " /*º";

export function marked(text: string): string {
  return `${MARK}${text.length}*/${text}`;
}

export function withoutInsertions(code: string): string {
  let written = "";
  let copied = 0;
  for (let at = code.indexOf(MARK); at >= 0; at = code.indexOf(MARK, Math.max(at + 1, copied))) {
    const [mark, length] = /^(\d+)\*\//.exec(code.slice(at + MARK.length, at + MARK.length + 12)) ?? [];
    if (mark === undefined) continue;
    written += code.slice(copied, at);
    copied = at + MARK.length + mark.length + Number(length);
  }
  return written + code.slice(copied);
}
