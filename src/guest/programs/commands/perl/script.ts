import type { Bytes } from "../../system.ts";
import { Scanner } from "../shared/scanner.ts";
import { compilePattern, compileText } from "./patterns.ts";
import { type State, unsupported } from "./state.ts";

type Test = (state: State) => boolean;
/** Gives true to skip the rest of the script for this record. */
type Action = (state: State) => unknown;

const CLOSERS: Record<Bytes, Bytes> = { "(": ")", "[": "]", "{": "}", "<": ">" };

export function parseScript(code: Bytes, env: ReadonlyMap<Bytes, Bytes>): (state: State) => void {
  const scanner = new Scanner(code);
  const stuck = (): never => unsupported(`the code at \`${code.slice(scanner.at, scanner.at + 20).trim() || code}\``);
  const take = (token: RegExp): string[] | undefined => scanner.take(RegExp(`[ \\t\\r\\n]*(?:${token.source})`, "y"));
  const flags = (): Bytes => scanner.take(/[a-z]*/y)?.[0] ?? "";

  /** Reads up to the end of what `open` began. */
  function quoted(open: Bytes): Bytes {
    const close = CLOSERS[open] ?? open;
    let text = "";
    for (let depth = 1; ; ) {
      const character = code[scanner.at++] ?? stuck();
      if (character === "\\") {
        const escaped = code[scanner.at++] ?? stuck();
        text += escaped === close && open === close ? escaped : character + escaped;
      } else if (character === close && --depth === 0) return text;
      else {
        if (character === open) depth++;
        text += character;
      }
    }
  }

  function substitution(open: Bytes): Action {
    const pattern = quoted(open);
    const second = open in CLOSERS ? (take(/([([{</])/)?.[1] ?? stuck()) : open;
    const text = quoted(second);
    const find = compilePattern(pattern, flags());
    const replacement = compileText(text, env, true);
    return (state) => {
      let [result, copied] = ["", 0];
      for (const match of find(state.record)) {
        state.match = match;
        result += state.record.slice(copied, match.start) + replacement(state);
        copied = match.end;
      }
      state.record = result + state.record.slice(copied);
    };
  }

  function action(): Action {
    if (take(/next\b/)) return () => true;
    const [, open] = take(/s([-/|#!,:;~%@+^([{<])/) ?? [];
    if (open) return substitution(open);
    if (!take(/print\b/)) stuck();
    const text = compileText(take(/"/) ? quoted('"') : (take(/(\$(?:\d+|[_&]))/)?.[1] ?? "$_"), env);
    return (state) => {
      state.printed += text(state) + state.lineEnd;
    };
  }

  function comparison(inRange: boolean): Test {
    const [, operator = "==", digits] = take(/\$\. *([<>]=?|[=!]=) *([1-9]\d*)/) ?? [];
    const line = Number(digits ?? (inRange ? take(/([1-9]\d*)/)?.[1] : undefined));
    if (line) {
      const [below, above] = [/[<!]/.test(operator), /[>!]/.test(operator)];
      return ({ number }) => (number === line ? /^[<>=]=/.test(operator) : number < line ? below : above);
    }
    const pattern = quoted(take(/m([/|#!,{(])/)?.[1] ?? (take(/\//) ? "/" : stuck()));
    const letters = flags();
    if (letters.includes("g")) unsupported("the flag /g in a condition");
    const find = compilePattern(pattern, letters);
    return (state) => {
      const [match] = find(state.record);
      state.match = match ?? state.match;
      return match !== undefined;
    };
  }

  function condition(): Test {
    const first = comparison(/^\s*\d+\s*\.\./.test(code.slice(scanner.at)));
    if (!take(/\.\.(?!\.)/)) return first;
    const last = comparison(true);
    let isOpen = false;
    return (state) => {
      if (!isOpen && !first(state)) return false;
      isOpen = !last(state);
      return true;
    };
  }

  function statement(): Action {
    const act = action();
    const [, keyword] = take(/(if|unless)\b/) ?? [];
    if (!keyword) return act;
    const isBracketed = take(/\(/);
    const test = condition();
    if (isBracketed && !take(/\)/)) stuck();
    return (state) => test(state) === (keyword === "if") && act(state);
  }

  const statements: Action[] = [];
  while (!take(/$/)) {
    statements.push(statement());
    if (!take(/;|$/)) stuck();
  }
  return (state) => {
    state.match = undefined;
    statements.some((each) => each(state));
  };
}
