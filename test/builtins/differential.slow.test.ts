import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { setUp } from "../support/runtime.ts";
import { testOnNode24 } from "../support/versions.ts";

// Each line of a topic's file is an expression, or statements. What it prints, gives or throws is compared.
const TOPICS = path.join(import.meta.dirname, "../fixtures/builtins");
const MODULES = ["assert", "crypto", "events", "readline", "stream", "zlib"];
const SEPARATOR = "\n=====\n";

function scriptFor(line) {
  const modules = MODULES.filter((name) => new RegExp(`\\b${name}\\b`).test(line));
  const body = /^(const|let|class|try|for) |; /.test(line.replace(/\{.*\}/, "")) ? line : `return ${line}`;
  return `await (async () => { ${modules.map((name) => `const ${name} = require("${name}");`).join("")} ${body} })().then(
    (value) => value === undefined || console.dir(value, { depth: 5, customInspect: true, maxStringLength: null }),
    (error) => console.log("threw", error.name, error.code, error.message.replaceAll(process.cwd(), "")));`;
}

const wrapped = (body) => `(async () => { ${body} })()`;

testOnNode24.each(fs.readdirSync(TOPICS))("no silent difference from Node: %s", async (topic) => {
  const lines = fs.readFileSync(path.join(TOPICS, topic), "utf8").trim().split("\n");
  const { runtime, root } = await setUp();
  const all = lines.map(scriptFor).join(`process.stdout.write(${JSON.stringify(SEPARATOR)});`);
  const options = { input: wrapped(all), cwd: root, env: {}, encoding: "utf8" } as const;
  const expected = execFileSync(process.execPath, ["--no-warnings", "--input-type=commonjs"], options).split(SEPARATOR);
  expect.soft(expected).toHaveLength(lines.length);
  // A run for each, so that each meets the modules unloaded.
  for (const [index, line] of lines.entries()) {
    const { stdout, error } = await runtime.run({ code: `void ${wrapped(scriptFor(line))}` });
    expect.soft(error?.message ?? stdout, line).toBe(expected[index]);
  }
});

const LIVES = [
  'process.on("exit", (code) => console.log("exit", code)); process.exitCode = 3;',
  'process.on("exit", () => { process.exitCode = 4; }); process.exit(); console.log("never");',
  'process.exitCode = 5; process.on("exit", (code) => console.log(code)); throw new Error("x");',
  'let n = 0; process.on("beforeExit", () => n++ < 2 && setTimeout(() => console.log(n), 1));',
  'process.on("uncaughtException", (e, origin) => console.log(e, origin)); queueMicrotask(() => { throw 1; }); setTimeout(() => { throw 2; });',
  'process.on("unhandledRejection", (reason, p) => console.log(reason, p instanceof Promise)); Promise.reject(1);',
  'setInterval(() => console.log("never"), 5000).unref(); setImmediate(() => console.log("never")).unref(); process.exitCode = 257;',
  'let all = ""; process.stdin.setEncoding("utf8").on("data", (c) => (all += c)).on("end", () => console.log([all]));',
  'require("readline").createInterface({ input: process.stdin }).on("line", console.log).on("close", () => process.exit(2));',
  'process.stdin.pipe(process.stdout); process.stdin.on("end", () => console.log("after"));',
  'require("stream").pipeline(process.stdin, process.stdout, (error) => process.exit(error ? 1 : 7));',
  'require("stream").pipeline(async function* () { yield "a"; }, process.stdout, (error) => process.exit(error ? 1 : 7));',
  'process.on("SIGINT", () => {}); process.stdout.on("error", () => {}); process.stdout.end("last");',
];

testOnNode24("no silent difference from Node: how a process reads its input and ends", async () => {
  const { runtime } = await setUp();
  const stdin = "one\r\ntwo é\n";
  for (const code of LIVES) {
    const node = spawnSync(process.execPath, ["-e", code], { input: stdin, env: {}, encoding: "utf8" });
    const { stdout, exitCode } = await runtime.run({ code, stdin });
    expect.soft({ stdout, exitCode }, code).toEqual({ stdout: node.stdout, exitCode: node.status });
  }
});
