import { hostname } from "node:os";
import { inspect } from "node:util";
import type { EventData, TestEvent } from "../events.ts";

interface Entry {
  xml: string;
  test?: EventData;
  /** It, or a test inside it. */
  isSkipped?: boolean;
}

const content = (text: unknown): string => `${text}`.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

function element(tag: string, attributes: object, margin: string, inside = ""): string {
  const pairs = Object.entries(attributes)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => ` ${name}="${content(value).replaceAll('"', "&quot;").replaceAll("\n", "&#10;")}"`);
  return `${margin}<${tag}${pairs.join("")}${inside ? `>\n${inside}${margin}</${tag}>` : "/>"}\n`;
}

function result({ name, nesting, details, file, skip, todo }: EventData, children: Entry[]): string {
  const margin = "\t".repeat(nesting + 1);
  const time = ((details?.duration_ms ?? 0) / 1000).toFixed(6);
  const tests = children.flatMap(({ test }) => test ?? []);
  if (tests.length > 0) {
    const failures = tests.filter((test) => test.details?.error).length;
    const skipped = children.filter(({ isSkipped }) => isSkipped).length;
    const totals = { name, time, disabled: 0, errors: 0, tests: tests.length, failures, skipped, hostname: hostname() };
    return element("testsuite", totals, margin, children.map(({ xml }) => xml).join(""));
  }
  const error = details?.error;
  const inside = [
    skip || todo ? element("skipped", { type: skip ? "skipped" : "todo", message: skip || todo }, `${margin}\t`) : "",
    error
      ? element(
          "failure",
          { type: error.failureType, message: error.message.trim() },
          `${margin}\t`,
          `${content(inspect(error, { breakLength: Number.POSITIVE_INFINITY }))}\n`,
        )
      : "",
  ];
  return element("testcase", { name, time, classname: "test", file, failure: error?.message }, margin, inside.join(""));
}

export async function* junit(events: AsyncIterable<TestEvent>): AsyncGenerator<string> {
  /** By nesting, what waits for its parent's result. */
  const levels: Entry[][] = [];
  const add = (nesting: number, entry: Entry): void => {
    levels[nesting] ??= [];
    levels[nesting].push(entry);
  };
  for await (const { type, data } of events) {
    const { nesting } = data;
    if (type === "test:diagnostic") {
      add(nesting, {
        xml: `${"\t".repeat(nesting + 1)}<!-- ${`${data.message}`.replaceAll("--", "&#45;&#45;")} -->\n`,
      });
    } else if (type === "test:pass" || type === "test:fail") {
      const children = levels[nesting + 1]?.splice(0) ?? [];
      const isSkipped = Boolean(data.skip || data.todo) || children.some((child) => child.isSkipped);
      add(nesting, { xml: result(data, children), test: data, isSkipped });
    }
  }
  yield `<?xml version="1.0" encoding="utf-8"?>\n<testsuites>\n${(levels[0] ?? []).map(({ xml }) => xml).join("")}</testsuites>\n`;
}
