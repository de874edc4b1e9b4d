import process from "node:process";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import reporters from "node:test/reporters";
import { load } from "../../kernel.ts";
import { errors } from "../shared/checks.ts";
import type { Emit } from "./events.ts";
import type { Flags } from "./flags.ts";

/** Imports as a module in the working directory would. */
export function importModule(specifier: string): Promise<{ default?: unknown }> {
  const resolved = specifier.startsWith(".") ? `${process.cwd()}/${specifier}` : specifier;
  return new Function("specifier", "return import(specifier)")(resolved);
}

/** Each event is both a chunk and an event of the stream. */
export function eventStream(): { stream: Readable; emit: Emit } {
  const stream = new Readable({ objectMode: true, read() {} });
  const emit: Emit = (type, data) => {
    stream.emit(type, data);
    stream.push({ type, data });
  };
  return { stream, emit };
}

async function reporterFor(name: string): Promise<unknown> {
  if (Object.hasOwn(reporters, name)) return Reflect.get(reporters, name);
  const found = (await importModule(name)).default as { prototype?: object };
  return found?.prototype instanceof Readable ? Reflect.construct(found as never, []) : found;
}

function destinationFor(name: string): NodeJS.WritableStream {
  if (name === "stdout" || name === "stderr") return process[name];
  return load<typeof import("node:fs")>("node/fs").createWriteStream(name);
}

/** Sends the events to each reporter that the flags name. */
export async function report(events: Readable, flags: Flags): Promise<void> {
  const names = flags.has("--test-reporter") ? flags.all("--test-reporter") : ["spec"];
  const destinations = flags.has("--test-reporter-destination") ? flags.all("--test-reporter-destination") : ["stdout"];
  if (names.length !== destinations.length) {
    throw errors().wrongValue(
      "--test-reporter",
      names,
      "must match the number of specified '--test-reporter-destination'",
    );
  }
  const loaded = await Promise.all(names.map(reporterFor));
  const { PassThrough } = load<typeof import("node:stream")>("node/stream");
  await Promise.all(
    destinations.map((name, index) => {
      const copy = events.pipe(new PassThrough({ objectMode: true }));
      return pipeline(copy, loaded[index] as never, destinationFor(name), { end: !/^std(out|err)$/.test(name) });
    }),
  );
}
