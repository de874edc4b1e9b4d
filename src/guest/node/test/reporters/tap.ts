import { inspect } from "node:util";
import type { EventData, TestEvent } from "../events.ts";

const ESCAPES: Record<string, string> = { "\b": "b", "\f": "f", "\t": "t", "\n": "n", "\r": "r", "\v": "v" };
const escaped = (text: unknown): string =>
  `${text}`.replace(/[\\#\b\f\t\n\r\v]/g, (char) => `\\${ESCAPES[char] ?? char}`);

function yaml(name: string, value: unknown, margin: string, above: unknown[] = []): string {
  const start = `${margin}${name}:`;
  if (value === undefined) return "";
  if (value === null) return `${start} ~\n`;
  if (above.includes(value)) return `${start} <Circular>\n`;
  if (typeof value === "string" && value.includes("\n")) return `${start} |-\n${value.replace(/^/gm, `${margin}  `)}\n`;
  if (typeof value !== "object") return `${start} ${inspect(value, { breakLength: Number.POSITIVE_INFINITY })}\n`;
  const members = Object.entries(value).map(([key, member]) => yaml(key, member, `${margin}  `, [...above, value]));
  return `${start}\n${members.join("")}`;
}

function diagnosis({ details, file, line, column }: EventData, margin: string): string {
  const { duration_ms, type, error } = details ?? {};
  const fields: Record<string, unknown> = { duration_ms, type };
  let frames: string[] = [];
  if (error) {
    const { code, cause: given, ...rest } = error;
    const cause = (given instanceof Error ? given : {}) as Record<string, unknown>;
    const { name, expected, actual, operator, stack } = cause;
    Object.assign(fields, { location: file && `${file}:${line}:${column}` }, rest, { error: error.message });
    Object.assign(fields, {
      code: cause.code ?? code,
      name: name === "Error" ? undefined : name,
      expected,
      actual,
      operator,
    });
    frames = Array.from(`${stack}`.matchAll(/^ {4}at (.*)/gm), ([, frame]) => `${margin}  ${frame}\n`);
  }
  const lines = Object.entries(fields).map(([name, value]) => yaml(name, value, margin));
  return `${margin}---\n${lines.join("")}${frames.length > 0 ? `${margin}stack: |-\n${frames.join("")}` : ""}${margin}...\n`;
}

function directive({ skip, todo, expectFailure }: EventData): string {
  const reason = skip || todo || expectFailure;
  if (!reason) return "";
  return ` # ${skip ? "SKIP" : todo ? "TODO" : "EXPECTED FAILURE"}${reason === true ? "" : ` ${escaped(reason)}`}`;
}

export async function* tap(events: AsyncIterable<TestEvent>): AsyncGenerator<string> {
  yield "TAP version 13\n";
  for await (const { type, data } of events) {
    const margin = "    ".repeat(data.nesting ?? 0);
    if (type === "test:start") yield `${margin}# Subtest: ${escaped(data.name)}\n`;
    else if (type === "test:plan") yield `${margin}1..${data.count}\n`;
    else if (type === "test:diagnostic") yield `${margin}# ${escaped(data.message)}\n`;
    else if (type === "test:stdout" || type === "test:stderr") {
      for (const line of `${data.message}`.split("\n")) if (line) yield `# ${escaped(line)}\n`;
    } else if (type === "test:pass" || type === "test:fail") {
      const verdict = `${type === "test:fail" ? "not " : ""}ok ${data.testNumber} - ${escaped(data.name)}`;
      yield `${margin}${verdict}${directive(data)}\n${diagnosis(data, `${margin}  `)}`;
    }
  }
}
