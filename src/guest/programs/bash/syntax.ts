import {
  type Assignment,
  type Command,
  forEachChild,
  type HereDoc,
  type ParseError,
  parse,
  type Statement,
  type SyntaxNode,
  type Word,
  type WordPart,
} from "unbash";
import { type Bytes, refuse } from "../system.ts";
import { ShellError } from "./control.ts";

/** Text that the shell runs. */
export interface Source {
  readonly text: Bytes;
  /** What messages call it. */
  readonly name: Bytes;
  readonly firstLine: number;
}

export function lineAt({ text, firstLine }: Source, position: number): number {
  let line = firstLine;
  for (let at = text.indexOf("\n"); at >= 0 && at < position; at = text.indexOf("\n", at + 1)) line++;
  return line;
}

/** The statements that bash reads before it runs any of them, or the error that it meets instead. */
export type Line = { statements: Statement[] } | { error: ParseError };

const LINE_END = /(?:[ \t;&]|\\\n)*(?:#.*)?\n/y;

/** Just past the line feed, if only a separator or a comment stands between `position` and the end of its line. */
function lineEndFrom(text: Bytes, position: number): number | undefined {
  LINE_END.lastIndex = position;
  return LINE_END.test(text) ? LINE_END.lastIndex : undefined;
}

/** How far bash has read when it runs the statements of a line: through the bodies of their here-documents. */
export function endOfLine(text: Bytes, statements: Statement[]): number {
  let last = 0;
  function visit(node: SyntaxNode): void {
    if (node.type === "HereDoc") last = Math.max(last, node.closing?.end ?? text.length);
    // The positions in a backquoted script are not those of `text`.
    else if (node.type !== "Script" || node.source === undefined) forEachChild(node, visit);
  }
  statements.forEach(visit);
  return lineEndFrom(text, Math.max(last, statements.at(-1)?.end ?? 0)) ?? text.length;
}

export function* readLines(text: Bytes, allowsExtendedGlobs: () => boolean): Generator<Line> {
  if (text.includes("\0")) refuse("A NUL character in a script", "Write printf '\\0' to make one.");
  const { commands, errors = [] } = parse(text);
  const [error] = errors.toSorted((a, b) => a.pos - b.pos);
  let statements: Statement[] = [];
  for (const [index, statement] of commands.entries()) {
    statements.push(statement);
    const next = Math.min(commands[index + 1]?.pos ?? Infinity, error?.pos ?? Infinity);
    const endsLine = (lineEndFrom(text, statement.end) ?? Infinity) <= Math.min(next, text.length);
    if (error && next === error.pos && !endsLine) break;
    if (!endsLine && next !== Infinity) continue;
    const nested = statements.map((each) => nestedError(each, allowsExtendedGlobs())).find(Boolean);
    yield nested ? { error: nested } : { statements };
    statements = [];
    if (next === error?.pos) break;
  }
  if (error) yield { error };
}

function nestedError(node: SyntaxNode, allowsExtendedGlobs: boolean): ParseError | undefined {
  if (node.type === "ExtendedGlob" && !allowsExtendedGlobs) return { message: "unexpected token '('", pos: node.pos };
  let error = node.type === "Script" ? node.errors?.[0] : undefined;
  const allowsBelow = allowsExtendedGlobs || node.type === "TestCommand" || node.type === "ParameterExpansion";
  forEachChild(node, (child) => {
    error ??= nestedError(child, allowsBelow);
  });
  return error;
}

/** The lines that bash prints for a syntax error, and the line number that it gives. */
export function describeError(source: Source, { message, pos }: ParseError): { line: number; messages: Bytes[] } {
  const line = lineAt(source, pos);
  const token = /^unexpected token '(.*)'$/s.exec(message)?.[1];
  const closer = { "double quote": '"', "single quote": "'", backtick: "`" }[message.replace("unterminated ", "")];
  if (closer) return { line, messages: [`unexpected EOF while looking for matching \`${closer}'`] };
  if (token === undefined) return { line, messages: [`syntax error: ${message}`] };
  const text = source.text.split("\n")[line - source.firstLine];
  return { line, messages: [`syntax error near unexpected token \`${token}'`, `\`${text}'`] };
}

function firstPrefix(text: Bytes): Command["prefix"][number] | undefined {
  const { commands, errors } = parse(text);
  const command = commands[0]?.command;
  return !errors && commands.length === 1 && command?.type === "Command" ? command.prefix[0] : undefined;
}

export function parseAssignment(text: Bytes): Assignment | undefined {
  const assignment = firstPrefix(text);
  return assignment?.type === "Assignment" && assignment.end === text.length ? assignment : undefined;
}

export function parseWord(text: Bytes): Word {
  if (/^[\w./-]*$/.test(text)) return { type: "Word", text, value: text, pos: 0, end: 0 };
  const value = parseAssignment(`_=${text}`)?.value;
  if (value?.type !== "Word") throw new ShellError(`${text}: bad substitution`);
  return value;
}

/** The parts of lines in which quotes are not special, as in a here-document. */
export function parseText(lines: Bytes): readonly WordPart[] {
  let end = "END";
  while (lines.includes(end)) end += "_";
  const parts = /[$`]/.test(lines)
    ? (firstPrefix(`<<${end}\n${lines}${end}`) as HereDoc | undefined)?.body.parts
    : undefined;
  const value = lines.replace(/\\(?:\n|([$`\\]))/g, "$1");
  return parts ?? [{ type: "Literal", text: lines, value, pos: 0, end: 0 }];
}
