import { test } from "vitest";
import { expectAsNode } from "../support/as-node.ts";

const PRELUDE = `const cp = require("node:child_process"), fs = require("node:fs"), { once } = require("node:events");
  const node = (code, options) => cp.spawn(process.execPath, ["-e", code], options);
  const nodeSync = (code, options) => {
    const { status, signal, stdout, stderr, error } = cp.spawnSync(process.execPath, ["-e", code], { encoding: "utf8", ...options });
    return { status, signal, stdout, stderr, error: error?.code };
  };
  const outcome = async (child) => {
    let out = "";
    child.stdout?.on("data", (chunk) => (out += chunk));
    return [...(await once(child, "close")), out];
  };
  const exec = (command, options) => new Promise((resolve) =>
    cp.exec(command, options, (error, stdout) => resolve([error?.code, error?.signal, error?.killed, stdout])));`;

test("the synchronous forms give what Node's do", () =>
  expectAsNode(
    [
      `return nodeSync("console.log(fs.readFileSync(0, 'utf8'), process.env.A); console.error('é'); process.exit(3)", { input: "in", env: { A: 1 } })`,
      `return nodeSync("for (;;);", { timeout: 100 })`,
      `const { signal, error } = nodeSync("for (;;) fs.writeSync(1, 'x'.repeat(999))", { maxBuffer: 2000 }); return error`,
      `return nodeSync("process.kill(process.pid, 'SIGHUP'); for (;;);")`,
      `return cp.execSync("printf 'b\\\\na\\\\377' | sort")`,
      `cp.execSync("echo no >&2; exit 4", { stdio: "pipe" })`,
      `cp.execFileSync("no-such-program")`,
      `fs.writeFileSync("plain", ""); cp.execFileSync("./plain")`,
      `fs.mkdirSync("sub"); cp.execSync("echo hi > made", { cwd: "sub" }); return fs.readFileSync("sub/made", "utf8")`,
      `await 0; const order = []; queueMicrotask(() => order.push("later"));
       order.push(nodeSync("Promise.resolve().then(() => setTimeout(console.log, 1, 'child'))").stdout); await 0; return order`,
      `return cp.spawnSync("sh", ["-c", "echo three >&3"], { stdio: ["ignore", "ignore", "ignore", "pipe"], encoding: "utf8" }).output`,
    ],
    PRELUDE,
  ));

test("pipes, statuses and signals behave as in Node", () =>
  expectAsNode(
    [
      `const child = node("process.stdin.pipe(process.stdout)"); child.stdin.end("x".repeat(3e6)); return (await outcome(child))[2].length`,
      `const child = node("console.log(fs.readFileSync(0, 'utf8'))"); child.stdin.write("a"); cp.execSync("sleep 0.02");
       setTimeout(() => child.stdin.end("b"), 5); return outcome(child)`,
      `const child = node("setInterval(() => {}, 9)"); child.kill(); return [await outcome(child), child.killed, child.kill()]`,
      `const child = node("process.on('SIGINT', (name) => { console.log(name); process.exit(5) }); setInterval(() => {}, 9); console.log()");
       await once(child.stdout, "data"); child.kill("SIGINT"); return outcome(child)`,
      `const child = node("child_process.spawn('sleep', ['9'], { stdio: 'inherit' }); console.log()", { detached: true });
       await once(child.stdout, "data"); process.kill(-child.pid); return outcome(child)`,
      `const log = fs.openSync("log", "a"), child = cp.spawn("echo", ["kept"], { stdio: ["ignore", log, log] }); fs.closeSync(log);
       await outcome(child); return fs.readFileSync("log", "utf8")`,
      `const yes = cp.spawn("yes"), head = cp.spawn("head", ["-2"], { stdio: [yes.stdout, "pipe", "pipe"] });
       const result = await outcome(head); yes.kill(); return result`,
      `return exec("while :; do :; done", { timeout: 50 })`,
      `const child = cp.spawn("sh", ["-c", "while :; do :; done"]); setTimeout(() => child.kill(), 20); return outcome(child)`,
      `return exec("yes", { maxBuffer: 5 })`,
      `return exec("sleep 9", { signal: AbortSignal.timeout(5) })`,
      `const [error] = await once(cp.spawn("no-such-program", ["a"]), "error"); return { ...error }`,
      "process.kill(2 ** 30)",
      `const held = () => process.getActiveResourcesInfo().filter((kind) => /Timeout|Immediate|Process/.test(kind)).sort();
       await new Promise((resolve) => setTimeout(() => setImmediate(resolve), 5));
       const all = [cp.spawn("true"), setTimeout(() => {}, 1), setImmediate(() => {})], before = held();
       for (const each of all) each.unref(); return [before, held()]`,
      `fs.writeFileSync("echo.js", "process.on('message', (message) => process.send({ message, args: process.argv.slice(2) }))");
       const child = cp.fork("echo.js", ["a"], { execArgv: [] }); child.send({ é: [1] });
       const [reply] = await once(child, "message"); child.disconnect(); return [reply, await once(child, "exit")]`,
      `const child = cp.fork("echo.js", { execArgv: [], serialization: "advanced" }), loop = { map: new Map([[[1], new Set([2n])]]) };
       loop.self = [loop, , -0, NaN, undefined, new Date(5), /a/g, Object("s"), Buffer.from("ab"), new Float32Array([1.5]), loop.map];
       child.send({ loop, error: new TypeError("bad", { cause: 1 }) });
       const [{ message }] = await once(child, "message"); child.disconnect();
       return [message.loop, String(message.error), message.error.cause, message.loop.self.at(-1) === message.loop.map]`,
    ],
    PRELUDE,
  ));

test("an uncaught error ends a child with Node's status", () =>
  expectAsNode(
    [
      "throw 1",
      "await new Promise(() => {})",
      "process.on('uncaughtException', () => {}); throw 1",
      "process.on('uncaughtException', () => { throw 2 }); throw 1",
      "process.on('exit', () => (process.exitCode = 42)); throw 1",
    ].map((code) => `return nodeSync(${JSON.stringify(code)}).status`),
    PRELUDE,
  ));

test("a shell's $0 is the name that it was started by", () =>
  expectAsNode(
    [
      `return exec("echo $0")`,
      `return exec("nothing 2>&1", { shell: "/bin/bash" })`,
      `return exec("sh -c 'echo $0'; /bin/bash -c 'echo $0'; echo 'echo $0' | /bin/sh")`,
      `return cp.execFileSync("bash", ["-c", "echo $0"], { argv0: "mine", encoding: "utf8" })`,
      `fs.writeFileSync("named", "#!/bin/sh\\necho $0", { mode: 0o755 }); return cp.execFileSync("./named", { argv0: "mine", encoding: "utf8" })`,
    ],
    PRELUDE,
  ));
