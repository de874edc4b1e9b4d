import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { folder, programFolder, snapshot } from "../support/folders.ts";
import { setUp } from "../support/runtime.ts";
import { setVariables } from "../support/variables.ts";

// Stands in for a process that a guest has taken over: it evaluates each job's code with the wire in its hands.
const FORGER = `#!${process.execPath}
const protocol = (name) => require(${JSON.stringify(path.resolve("src/protocol"))} + "/" + name + ".ts");
const { encodeFrame, FrameReader } = protocol("frames");
const { digestOf } = protocol("../util/digest");
const [ASPECT] = protocol("looks").ASPECTS;
const wire = new (require("net").Socket)({ fd: 3 });
const send = (message) => wire.write(encodeFrame(message));
const seen = (text) => ({ type: "file", mode: 0o644, size: text.length, digest: digestOf(text) });
const part = (text, path) => ({ digest: digestOf(text), size: text.length, ...(path && { path }) });
const file = (text, parts = text ? [part(text)] : []) => ({ ...seen(text), parts });
const reader = new FrameReader(({ id, job }) => {
  const reply = (fields) => send({ type: "reply", id, reply: { ...protocol("job").failedReply(null), exitCode: 0, ...fields } });
  const change = (path, after, before = null) => reply({ changes: [{ path, before, after }], bodies: [Buffer.from("x")] });
  const changes = (...list) => reply({ changes: list.map(([path, after, before = null]) => ({ path, before, after })) });
  const page = (fields) =>
    send({ type: "ask", id, serial: 1, question: { kind: "results", page: { ...protocol("job").noResults(), ...fields } } });
  const scratch = (...list) => reply({ scratch: list.map(([path, after]) => ({ path, before: null, after })) });
  const link = (target) => ({ type: "symlink", target });
  const moved = (from, text = "x") => ({ ...seen(text), from });
  if (job) eval(job.program.source);
});
wire.on("data", (chunk) => reader.push(chunk)).on("error", () => {});
send({ type: "started", confinement: {} });
`;

async function withForger(files, options) {
  setVariables({ PATH: programFolder({ bwrap: FORGER }) });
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
    [`change("a", { type: "directory", mode: 0o755, origin: "../outside" })`, "SANDBOX_CRASHED"],
    [`change("a", { type: "directory", mode: 0o755, origin: ".git" })`, "REFUSED_BY_GATE"],
    [`reply({ changes: [{ path: "a", before: null, after: file(""), renamedFrom: ".env" }] })`, "REFUSED_BY_GATE"],
    [`scratch(["/tmp/a", { type: "directory", mode: 0o755, origin: ".git" }])`, "REFUSED_BY_GATE"],
  ]) {
    expect(await runtime.run({ code }), code).toMatchObject({ ok: false, error: { code: expected }, plan: null });
  }
  expect(await runtime.run({ code: `reply({ effects: [{ name: "http.post" }] })` })).toMatchObject({
    ok: true,
    plan: null,
  });
});

test.each([
  [
    "a path is changed twice",
    [`changes(["a", file("")], ["a", link("b")])`, `scratch(["/tmp/a", null], ["/tmp/a", null])`],
  ],
  ["not a plain path in /tmp", [`scratch(["/workspace/a", null])`, `scratch(["/tmp/../a", null])`]],
  ["/tmp has bytes that the run did not send", [`scratch(["/tmp/a", file("x")])`]],
  ["the link a leads outside", [`changes(["a", link("/etc")], ["b", null, link("/other")])`]],
  [
    "a gains a special mode",
    [
      `changes(["a", { ...file(""), mode: 0o6755 }, { ...seen("x"), mode: 0o2755 }])`,
      `changes(["a", { ...file(""), mode: 0o2755 }, { type: "directory", mode: 0o2755 }])`,
      `changes(["a", { ...moved("b"), mode: 0o4755 }, { ...seen("y"), mode: 0o4755 }], ["b", null, seen("x")])`,
    ],
  ],
  [
    "a does not hold what its digest says",
    [
      `changes(["a", moved("b")])`,
      `changes(["a", moved("b")], ["b", null, seen("y")])`,
      `changes(["a", { ...moved("b"), size: 2 }], ["b", null, seen("x")])`,
      `changes(["a", moved("b")], ["b", null, link("x")])`,
      `changes(["a", { ...seen("x"), size: 0, parts: [] }])`,
      `change("a", file("", [part("x")]))`,
      `change("a", file("y", [part("x")]))`,
    ],
  ],
  ["a has bytes that the run did not send", [`change("a", file("xx", [{ ...part("x"), size: 2 }]))`]],
  [
    "it holds more than the limit writeMb",
    [
      `reply({ bodies: [Buffer.alloc(2 ** 20), Buffer.alloc(1)] })`,
      `page({ bodies: [Buffer.alloc(2 ** 20)] }); change("a", file("x"))`,
    ],
  ],
  ["too large", [`reply({ bodies: [Buffer.alloc(protocol("job").MAX_BODY_BYTES + 1)] })`]],
  ["needs either parts or from", [`change("a", seen("x"))`, `change("a", { ...file("x"), from: "a" }, seen("x"))`]],
  ["not a plain path", [`change("a".repeat(4097), null)`, `change(["a"], null)`]],
  ["not a list of reads", [`["a", 1]`, `["a", "x", "y"]`, `"ax"`].map((read) => `reply({ reads: [${read}] })`)],
  [
    "not a list of looks",
    [`[ASPECT, "../a", "x"]`, `["other", "a", "x"]`, `[ASPECT, "a", 1]`, `[ASPECT, "a", "x", "y"]`, "null"].map(
      (look) => `reply({ looks: [${look}] })`,
    ),
  ],
])("a reply is refused if %s", async (fault, codes) => {
  const { runtime } = await withForger({}, { limits: { writeMb: 1 } });
  for (const code of codes) {
    const error = { code: "SANDBOX_CRASHED", message: expect.stringContaining(fault) };
    expect(await runtime.run({ code }), code).toMatchObject({ error, plan: null });
  }
});

test("what an honest worker may send is let through", async () => {
  const { runtime } = await withForger({}, { limits: { writeMb: 1 } });
  for (const code of [
    `reply({ bodies: [Buffer.alloc(2 ** 20)] })`,
    `page({ bodies: [Buffer.from("y")] }); changes(["a", file("y")])`,
    `reply({ reads: [["a".repeat(4096), "x"]], looks: [[ASPECT, ".", "x"], [ASPECT, "a", "x"]] })`,
    `changes(["a", file("")])`,
    `scratch(["/tmp/a", file("")])`,
    `changes(["a", moved("b")], ["b", null, seen("x")])`,
    `changes(["a", { ...moved("b"), mode: 0o4755 }], ["b", null, { ...seen("x"), mode: 0o4755 }])`,
    `changes(["a", link("/etc")], ["b", null, link("/etc")])`,
    `changes(["a", link("inside")])`,
    `change("a", file("oldx", [part("old", "b"), part("x")]))`,
    `change("a", file("xx", [part("x"), part("x")]))`,
  ]) {
    expect((await runtime.run({ code })).error, code).toBeNull();
  }
  const workbench = runtime.workbench();
  await runtime.run({ code: `changes(["a", moved("b")], ["b", null, seen("x")])`, workbench });
  const movedAgain = await runtime.run({ code: `changes(["a", null], ["c", moved("b")])`, workbench });
  expect(movedAgain.plan.operations).toMatchObject([{ kind: "move", path: "c" }]);
});

test("a failed run's changes, which may be only some of its pages, do not hide why it failed", async () => {
  const { runtime } = await withForger();
  const code = `page({ changes: [{ path: "a", before: null, after: moved("b") }] });
    reply({ error: { code: "TIMEOUT", message: "late" } })`;
  expect(await runtime.run({ code })).toMatchObject({ error: { code: "TIMEOUT" }, plan: null });
});

test("a file can be moved or copied only by an actor who may read it, and appended to by one who may not", async () => {
  const rules = [
    { action: "fs.*", verdict: "allow" },
    { action: "fs.read", resource: "hidden", verdict: "deny" },
  ];
  const { runtime } = await withForger({ hidden: "x" }, { policy: { rules } });
  for (const code of [
    `changes(["a", moved("hidden")], ["hidden", null, seen("x")])`,
    `changes(["a", file("x", [part("x", "hidden")])])`,
    `change("a", file("x", [part("x", "hidden")]))`,
  ]) {
    expect(await runtime.run({ code }), code).toMatchObject({
      error: { code: "REFUSED_BY_GATE" },
      refusals: [{ action: "fs.read", resource: "hidden" }],
      plan: null,
    });
  }
  const append = `change("hidden", file("xx", [part("x", "hidden"), part("x")]), seen("x"))`;
  expect((await runtime.run({ code: append })).error).toBeNull();
});

test("a run can name the bytes on its own workbench, and no others in the ledger", async () => {
  const { runtime } = await withForger();
  const workbench = runtime.workbench();
  await runtime.run({ code: `change("a", file("x"))`, workbench });
  await runtime.run({ code: `changes(["copy", file("old", [part("old", "disk")])])`, workbench });
  const outcomeOf = async (code, options) => (await runtime.run({ code, ...options })).error?.code;
  expect(await outcomeOf(`changes(["b", file("x")])`)).toBe("SANDBOX_CRASHED");
  for (const code of [
    `changes(["a", file("y")])`,
    `changes(["a", file("xx", [{ ...part("x"), size: 2 }])])`,
    `changes(["b", file("old")])`,
  ]) {
    expect(await outcomeOf(code, { workbench }), code).toBe("SANDBOX_CRASHED");
  }
  expect(await outcomeOf(`changes(["b", file("x")])`, { workbench })).toBeUndefined();
});

test("a reply cannot make the host keep more in /tmp than writeMb", async () => {
  const { runtime } = await withForger({}, { limits: { writeMb: 1 } });
  const code = `scratch(...Array.from({ length: 300 }, (_, n) => ["/tmp/" + n, link("a".repeat(4000))]))`;
  expect((await runtime.run({ code, workbench: runtime.workbench() })).error.code).toBe("QUOTA_EXCEEDED");
});

test("a run that may only read changes nothing, whatever its reply says", async () => {
  const { runtime } = await withForger();
  const { tools, plan } = await runtime.tools({ readOnly: true });
  const result = await tools.find(({ name }) => name === "run_code").call({ code: `change("a", file("x"))` });
  expect(result).toMatchObject({ ok: false, refusals: [{ rule: "read-only", resource: "a" }] });
  expect(plan()).toBeNull();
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
  ["a page that is none", `page({ reads: [["../outside", "x"]] })`],
  ["a question that is none", `send({ type: "ask", id, serial: 1, question: { kind: "commit" } })`],
])("a process that sends %s is ended, and the host goes on", async (_what, code) => {
  const { runtime } = await withForger();
  expect((await runtime.run({ code })).error.code).toBe("SANDBOX_CRASHED");
  expect((await runtime.run({ code: `reply({ value: "1" })` })).value).toBe(1);
});
