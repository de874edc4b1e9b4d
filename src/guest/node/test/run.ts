import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import process from "node:process";
import type { Readable } from "node:stream";
import { now } from "../../kernel/loop.ts";
import { type Emit, failure, Tally } from "./events.ts";
import { eventStream } from "./report.ts";
import { CHILD_VARIABLE, EVENT_MARK, parseEvent } from "./wire.ts";

type Patterns = string | RegExp | (string | RegExp)[];

export interface RunOptions {
  files?: string[];
  globPatterns?: string[];
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  execArgv?: string[];
  argv?: string[];
  only?: boolean;
  forceExit?: boolean;
  timeout?: number;
  signal?: AbortSignal;
  testNamePatterns?: Patterns;
  testSkipPatterns?: Patterns;
  shard?: { index: number; total: number };
  setup?(stream: Readable): unknown;
}

const EXTENSION = "{js,mjs,cjs,ts,mts,cts}";
const TEST_FILES = [`**/{test,test-*,*[._-]test}.${EXTENSION}`, `**/test/**/*.${EXTENSION}`];

export function findTestFiles(patterns: string[] = [], cwd = process.cwd()): string[] {
  const exclude = (entry: string): boolean => path.basename(entry) === "node_modules";
  return fs.globSync(patterns.length > 0 ? patterns : TEST_FILES, { cwd, exclude }).sort();
}

function flagsOf(options: RunOptions): string[] {
  const each = (flag: string, values: Patterns | number = []): string[] =>
    [values].flat().map((value) => `${flag}=${value}`);
  return [
    ...(options.execArgv ?? []),
    ...(options.only ? ["--test-only"] : []),
    ...(options.forceExit ? ["--test-force-exit"] : []),
    ...each("--test-timeout", options.timeout),
    ...each("--test-name-pattern", options.testNamePatterns),
    ...each("--test-skip-pattern", options.testSkipPatterns),
  ];
}

function onLines(output: Readable, take: (line: string) => void): void {
  let rest = "";
  output.setEncoding("utf8").on("data", (text: string) => {
    const lines = text.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    for (const line of lines) take(line);
  });
  output.on("end", () => rest && take(rest));
}

/** A file is a test itself only if it has none, or fails for another reason than they. */
async function runFile(name: string, options: RunOptions, tally: Tally): Promise<void> {
  const { cwd = process.cwd(), argv = [], env = process.env, signal } = options;
  const { emit } = tally;
  const [startedAt, earlier] = [now(), tally.counts.topLevel];
  let hasFailedTest = false;
  const child = spawn(process.execPath, [...flagsOf(options), name, ...argv], {
    cwd,
    signal,
    env: { ...env, [CHILD_VARIABLE]: "child" },
  });
  child.stdin.end();
  onLines(child.stderr, (line) => emit("test:stderr", { file: name, message: `${line}\n` }));
  onLines(child.stdout, (line) => {
    const [text, json] = line.split(EVENT_MARK);
    if (text || !json) emit("test:stdout", { file: name, message: `${text}\n` });
    if (!json) return;
    const { type, data } = parseEvent(json);
    hasFailedTest ||= type === "test:fail" && !data.todo && !data.skip;
    emit(type, data);
  });
  const error = await new Promise<Error | undefined>((resolve) => {
    child.on("error", (cause) => resolve(failure(cause, signal?.aborted ? "testAborted" : "testCodeFailure")));
    child.on("close", (exitCode, signal) =>
      resolve(
        exitCode === 0 ? undefined : Object.assign(failure("test failed", "testCodeFailure"), { exitCode, signal }),
      ),
    );
  });
  if (error ? hasFailedTest : tally.counts.topLevel > earlier) return;
  const test = { nesting: 0, name, line: 1, column: 1, file: path.resolve(cwd, name) };
  emit("test:start", test);
  emit(error ? "test:fail" : "test:pass", {
    ...test,
    details: { duration_ms: now() - startedAt, type: "test", ...(error && { error }) },
  });
}

async function runFiles(files: string[], options: RunOptions, stream: Readable, emit: Emit): Promise<void> {
  const { index = 1, total = 1 } = options.shard ?? {};
  const tally = new Tally(emit);
  const startedAt = now();
  await options.setup?.(stream);
  // One at a time: there is one core, and the files share the run's memory.
  for (const file of files.filter((_, at) => at % total === index - 1)) await runFile(file, options, tally);
  tally.close(now() - startedAt);
  stream.push(null);
}

/** Runs each test file in a process of its own. */
export function run(options: RunOptions = {}): Readable {
  const { stream, emit } = eventStream();
  const files = options.files ?? findTestFiles(options.globPatterns, options.cwd);
  runFiles(files, options, stream, emit).catch((error) => stream.destroy(error));
  return stream;
}
