import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { folder, snapshot } from "../support/folders.ts";
import { setUp } from "../support/runtime.ts";

// Stands in for a process that a guest has taken over: it evaluates each job's code with the wire in its hands.
const FORGER = `#!${process.execPath}
const protocol = (name) => require(${JSON.stringify(path.resolve("src/protocol"))} + "/" + name + ".ts");
const { encodeFrame, FrameReader } = protocol("frames");
const { digestOf } = protocol("digest");
const wire = new (require("net").Socket)({ fd: 3 });
const send = (message) => wire.write(encodeFrame(message));
const seen = (text) => ({ type: "file", mode: 0o644, size: text.length, digest: digestOf(text) });
const part = (text, path) => ({ digest: digestOf(text), size: text.length, ...(path && { path }) });
const file = (text, parts = [part(text)]) => ({ ...seen(text), parts });
const reader = new FrameReader(({ id, job }) => {
  const reply = (fields) => send({ type: "reply", id, reply: { ...protocol("job").failedReply(null), exitCode: 0, ...fields } });
  const change = (path, after, before = null) => reply({ changes: [{ path, before, after }], bodies: [Buffer.from("x")] });
  if (job) eval(job.program.source);
});
wire.on("data", (chunk) => reader.push(chunk)).on("error", () => {});
send({ type: "started", confinement: {} });
`;

async function withForger(files, options) {
  const bin = folder({ bwrap: FORGER });
  fs.chmodSync(path.join(bin, "bwrap"), 0o755);
  vi.stubEnv("PATH", bin);
  onTestFinished(() => vi.unstubAllEnvs());
  return setUp(files, { bubblewrap: "required", ...options });
}

test("what the sandbox returns is untrusted: no forged operation reaches a plan", async () => {
  const { runtime } = await withForger({ ".env": "KEY=1" });
  expect((await runtime.run({ code: `change("a", file("x"))` })).plan.operations).toMatchObject([
    { kind: "create", path: "a" },
  ]);
  for (const [code, expected] of [
    [`change("../a", file("x"))`, "SANDBOX_CRASHED"],
    [`change("/etc/a", file("x"))`, "SANDBOX_CRASHED"],
    [`change("b/../.git/a", file("x"))`, "SANDBOX_CRASHED"],
    [`change("", null)`, "SANDBOX_CRASHED"],
    [`change("a", file("y", [part("x")]))`, "SANDBOX_CRASHED"],
    [`change("a", file("never sent"))`, "SANDBOX_CRASHED"],
    [`change("a", file("xx", [part("x")]))`, "SANDBOX_CRASHED"],
    [`change("a", file("xKEY=1", [part("x"), part("KEY=1", "a")]))`, "SANDBOX_CRASHED"],
    [`change("a", file("KEY=1", [part("KEY=1", "../.env")]))`, "SANDBOX_CRASHED"],
    [`change("a", file("KEY=1", [part("KEY=1", ".env")]))`, "REFUSED_BY_GATE"],
    [`change("a", { ...file("x"), mode: 0o4755 })`, "SANDBOX_CRASHED"],
    [`change("a", { type: "symlink", target: "../outside" })`, "SANDBOX_CRASHED"],
    [`change("a", { ...seen("KEY=1"), from: ".env" })`, "SANDBOX_CRASHED"],
    [`reply({ reads: [["../outside", "x"]] })`, "SANDBOX_CRASHED"],
    [`send({ type: "reply", id, reply: 7 })`, "SANDBOX_CRASHED"],
    [`reply({ prompt: { action: "fs.read", resource: "a" } })`, "SANDBOX_CRASHED"],
    [`change(".git/hooks/pre-commit", file("x"))`, "REFUSED_BY_GATE"],
    [`change(".env", null, seen("KEY=1"))`, "REFUSED_BY_GATE"],
  ]) {
    expect(await runtime.run({ code }), code).toMatchObject({ ok: false, error: { code: expected }, plan: null });
  }
  expect(await runtime.run({ code: `reply({ effects: [{ name: "http.post" }] })` })).toMatchObject({
    ok: true,
    plan: null,
  });
});

test("a lie about the disk is caught at the commit", async () => {
  const { runtime, root } = await withForger({ kept: "mine" });
  fs.symlinkSync(folder(), path.join(root, "out"));
  const before = snapshot(root);
  for (const code of [
    `change("kept", file("x"))`,
    `change("kept", null, seen("other"))`,
    `change("out/a", file("x"))`,
  ]) {
    const { plan } = await runtime.run({ code });
    expect((await runtime.commit(plan.id)).error?.code, code).toBe("PLAN_STALE");
  }
  expect(snapshot(root)).toEqual(before);
  expect(fs.readdirSync(path.join(root, "out"))).toEqual([]);
});

test.each([
  ["noise", `wire.write(Buffer.from([3, 0, 0, 0, 1, 2, 3]))`],
  ["an endless frame", `wire.write(Buffer.from([255, 255, 255, 255]))`],
  ["null", `send(null)`],
  ["a reply to no run", `send({ type: "reply", id: -1 })`],
  ["output that is not text", `send({ type: "output", id, writes: [[1, {}]] })`],
  ["too much output", `send({ type: "output", id, writes: [[1, "x".repeat(2 ** 24 + 1)]] })`],
  ["a question that is none", `send({ type: "ask", id, serial: 1, question: { kind: "commit" } })`],
])("a process that sends %s is ended, and the host goes on", async (_what, code) => {
  const { runtime } = await withForger();
  expect((await runtime.run({ code })).error.code).toBe("SANDBOX_CRASHED");
  expect((await runtime.run({ code: `reply({ value: "1" })` })).value).toBe(1);
});
