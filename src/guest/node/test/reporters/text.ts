import path from "node:path";
import { inspect } from "node:util";
import type { EventData, TestEvent } from "../events.ts";

/** The reporters for people. */

type Events = AsyncIterable<TestEvent>;

const DOTS_PER_LINE = 20;
const indent = (nesting: number): string => "  ".repeat(nesting);

function resultLine({ name, skip, todo, expectFailure, details }: EventData): string {
  const symbol = skip ? "﹣" : !details?.error ? "✔" : todo ? "⚠" : "✖";
  const reason = skip || todo || Boolean(expectFailure);
  const directive = typeof reason === "string" ? reason : skip ? "SKIP" : todo ? "TODO" : "EXPECTED FAILURE";
  return `${symbol} ${name}${details?.duration_ms === undefined ? "" : ` (${details.duration_ms}ms)`}${reason ? ` # ${directive}` : ""}\n`;
}

function failureText(data: EventData): string {
  const error = data.details?.error;
  const cause = error?.code === "ERR_TEST_FAILURE" ? error.cause : error;
  return `${resultLine(data)}  ${inspect(cause, { breakLength: Number.POSITIVE_INFINITY, depth: 5 }).replaceAll("\n", "\n  ")}\n`;
}

export async function* spec(events: Events): AsyncGenerator<string> {
  const unprinted: EventData[] = [];
  const failed: EventData[] = [];
  for await (const { type, data } of events) {
    if (type === "test:start") unprinted.push(data);
    else if (type === "test:diagnostic") yield `${indent(data.nesting)}ℹ ${data.message}\n`;
    else if (type === "test:stdout" || type === "test:stderr") yield `${data.message}`;
    else if (type === "test:pass" || type === "test:fail") {
      const parents = unprinted.splice(0).filter(({ nesting }) => nesting < data.nesting);
      const headings = parents.map(({ nesting, name }) => `${indent(nesting)}▶ ${name}\n`);
      yield headings.join("") + indent(data.nesting) + resultLine(data);
      if (type === "test:fail" && data.details?.error?.failureType !== "subtestsFailed") failed.push(data);
    }
  }
  if (failed.length > 0) yield "\n✖ failing tests:\n";
  for (const data of failed) {
    const place = data.file ? `test at ${path.relative("", data.file)}:${data.line}:${data.column}\n` : "";
    yield `\n${place}${failureText(data)}`;
  }
}

export async function* dot(events: Events): AsyncGenerator<string> {
  const failed: EventData[] = [];
  let count = 0;
  for await (const { type, data } of events) {
    if (type !== "test:pass" && type !== "test:fail") continue;
    if (type === "test:fail") failed.push(data);
    yield `${type === "test:pass" ? "." : "X"}${++count % DOTS_PER_LINE === 0 ? "\n" : ""}`;
  }
  yield `\n${failed.length > 0 ? "\nFailed tests:\n\n" : ""}${failed.map(failureText).join("")}`;
}
