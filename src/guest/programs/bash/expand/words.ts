import type { Word, WordPart } from "unbash";
import { readEscapes } from "../../commands/shared/escapes.ts";
import { type Bytes, refuse } from "../../system.ts";
import { evaluate } from "../arithmetic.ts";
import type { Shell } from "../shell.ts";
import { parseText, parseWord } from "../syntax.ts";
import { expandBraces } from "./braces.ts";
import { expandGlob } from "./globs.ts";
import { expandName, expandParameter } from "./parameters.ts";
import { joined, type Quoting, type Segment, splitFields } from "./segments.ts";
import { substituteCommand, substituteProcess } from "./substitutions.ts";

/** A word that no expansion changes. */
const PLAIN = /^[^\\$`'"~*?[{(]+$/;

/**
 * The value of a word of only text, quotes and `$name`, as most are. It needs no promise, and those are most of what a
 * loop costs. Unless it `staysWhole`, an unquoted `$name` is left for the full expansion to split.
 */
function simpleValue(shell: Shell, { text, parts }: Word, staysWhole: boolean): Bytes | undefined {
  if (!parts) return text === "[" || PLAIN.test(text) ? text : undefined;
  let value = "";
  for (const part of parts) {
    const isQuoted = part.type === "DoubleQuoted";
    for (const piece of isQuoted ? part.parts : [part]) {
      if (piece.type === "SingleQuoted" || (piece.type === "Literal" && (isQuoted || PLAIN.test(piece.text))))
        value += piece.value;
      else if (piece.type === "SimpleExpansion" && (isQuoted || staysWhole) && /^\$\w+$/.test(piece.text)) {
        value += joined(expandName(shell, piece.text.slice(1), true));
      } else return undefined;
    }
  }
  return value;
}

/** The fields of words that are all simple. */
export function simpleFields(shell: Shell, words: readonly Word[]): Bytes[] | undefined {
  const fields: Bytes[] = [];
  for (const word of words) {
    const value = simpleValue(shell, word, false);
    if (value === undefined) return undefined;
    fields.push(value);
  }
  return fields;
}

/** Every expansion, in bash's order: braces, tildes, parameters and commands, fields, globs. */
export async function expandFields(shell: Shell, words: readonly Word[], fields: Bytes[] = []): Promise<Bytes[]> {
  for (const word of words) {
    const simple = simpleValue(shell, word, false);
    if (simple !== undefined) {
      fields.push(simple);
      continue;
    }
    const texts = shell.options.has("braceexpand") ? expandBraces(word) : undefined;
    for (const text of texts ?? [undefined]) {
      if (text !== undefined && PLAIN.test(text)) fields.push(text);
      else {
        const each = text === undefined ? word : parseWord(text);
        const segments = await expandWord(shell, each, "literal", /^[A-Za-z_]\w*=/.test(each.text));
        for (const field of splitFields(shell, segments))
          for (const path of expandGlob(shell, field)) fields.push(path);
      }
    }
  }
  return fields;
}

/** Where a word stays one word, as in an assignment. */
export function expandString(shell: Shell, word: Word, isAssignment = false): Bytes | Promise<Bytes> {
  return simpleValue(shell, word, true) ?? expandWord(shell, word, "literal", isAssignment).then(joined);
}

export function expandWord(
  shell: Shell,
  word: Word,
  quoting: Quoting = "literal",
  isAssignment = false,
): Promise<Segment[]> {
  const parts = word.parts ?? [{ type: "Literal", text: word.text, value: word.value, pos: 0, end: 0 }];
  const expanding = expandParts(shell, parts, quoting, []);
  if (quoting === "quoted" || !word.text.includes("~")) return expanding;
  return expanding.then((segments) => withTildes(shell, segments, parts, isAssignment));
}

/** Lines in which only `$`, backquotes and backslashes are special. */
export async function expandText(shell: Shell, lines: Bytes): Promise<Bytes> {
  return joined(await expandParts(shell, parseText(lines), "quoted", []));
}

const parsedExpressions = new Map<Bytes, readonly WordPart[]>();

export async function expandArithmetic(shell: Shell, expression: Bytes): Promise<Bytes> {
  if (!/[$`"\\]/.test(expression)) return expression;
  const parts = parsedExpressions.get(expression) ?? parseText(`${expression} \n`);
  parsedExpressions.set(expression, parts);
  let text = "";
  let brackets = 0;
  for (const part of parts) {
    const value = joined(await expandParts(shell, [part], "quoted", []));
    if (part.type === "Literal") brackets += value.split("[").length - value.split("]").length;
    // A key that comes from an expansion is not read as syntax again.
    text +=
      part.type === "Literal" ? value.replaceAll('"', "") : brackets > 0 ? value.replace(/[[\]\\']/g, "\\$&") : value;
  }
  return text.slice(0, -2);
}

async function expandParts(
  shell: Shell,
  parts: readonly WordPart[],
  quoting: Quoting,
  segments: Segment[],
): Promise<Segment[]> {
  const isQuoted = quoting === "quoted";
  const kind = isQuoted ? "quoted" : "expanded";
  for (const part of parts) {
    switch (part.type) {
      case "Literal":
        if (isQuoted) segments.push({ kind, text: part.value });
        else addUnquoted(segments, part.text, quoting);
        break;
      case "SingleQuoted":
        // In a here-document, the quotes in a default value are plain text.
        segments.push({
          kind: "quoted",
          text: isQuoted ? (await expandText(shell, `${part.text}\n`)).slice(0, -1) : part.value,
        });
        break;
      case "AnsiCQuoted":
        segments.push({
          kind: "quoted",
          text: readEscapes(part.text.slice(2, -1), "dollar").bytes.replace(/\0.*/s, ""),
        });
        break;
      case "DoubleQuoted":
      case "LocaleString":
        if (part.parts.length === 0) segments.push({ kind: "quoted", text: "" });
        await expandParts(shell, part.parts, "quoted", segments);
        break;
      case "SimpleExpansion":
        for (const segment of expandName(shell, part.text.slice(1).replaceAll("\\\n", ""), isQuoted))
          segments.push(segment);
        break;
      case "ParameterExpansion":
        for (const segment of await expandParameter(shell, part, isQuoted, expandWord)) segments.push(segment);
        break;
      case "CommandExpansion":
        if (part.text.startsWith("${")) refuse("A command substitution in braces", "Use $(command).");
        segments.push({ kind, text: await substituteCommand(shell, part.script) });
        break;
      case "ArithmeticExpansion": {
        const expression = part.text[1] === "[" ? part.text.slice(2, -1) : part.text.slice(3, -2);
        segments.push({ kind, text: `${evaluate(shell, await expandArithmetic(shell, expression))}` });
        break;
      }
      case "ProcessSubstitution":
        segments.push({
          kind: "quoted",
          text: part.script ? substituteProcess(shell, part.operator, part.script) : "",
        });
        break;
      default:
        // A glob or braces: only text here, around whatever it holds.
        if (!part.parts) addUnquoted(segments, part.text, quoting);
        else {
          segments.push({ kind: quoting, text: part.text.slice(0, part.type === "ExtendedGlob" ? 2 : 1) });
          await expandParts(shell, part.parts, quoting, segments);
          segments.push({ kind: quoting, text: part.text.slice(-1) });
        }
    }
  }
  return segments;
}

function addUnquoted(segments: Segment[], text: Bytes, kind: Quoting): void {
  for (const [index, piece] of text.split(/\\(.)/s).entries()) {
    const isEscaped = index % 2 === 1;
    if (piece !== (isEscaped ? "\n" : "")) segments.push({ kind: isEscaped ? "quoted" : kind, text: piece });
  }
}

function withTildes(shell: Shell, segments: Segment[], parts: readonly WordPart[], isAssignment: boolean): Segment[] {
  const tilde = isAssignment ? /(?<=^|:|^[A-Za-z_]\w*=)~([-+]?)(?=[/:]|$)/ : /^~([-+]?)(?=\/|$)/;
  return segments.flatMap((segment, index) => {
    const isWritten = index === 0 ? parts[0]?.type === "Literal" : isAssignment && segment.kind === "literal";
    if (!isWritten || segment.kind === "quoted") return [segment];
    // The marks keep a tilde at the edge of a segment from passing for one at the edge of the word.
    const marked = `${index > 0 ? "\0" : ""}${segment.text}${index < segments.length - 1 ? "\0" : ""}`;
    return marked.split(tilde).flatMap((piece, at): Segment[] => {
      if (at % 2 === 0) return piece === "" ? [] : [{ kind: segment.kind, text: piece.replaceAll("\0", "") }];
      return [
        { kind: "quoted", text: shell.variables.get({ "+": "PWD", "-": "OLDPWD" }[piece] ?? "HOME") ?? `~${piece}` },
      ];
    });
  });
}
