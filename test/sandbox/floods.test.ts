import { gzipSync } from "node:zlib";
import { expect, test, vi } from "vitest";
import * as z from "zod";
import { HTTP_FUNCTIONS } from "../../src/host/http/index.ts";
import { serve } from "../http/server.ts";
import { setUp } from "../support/runtime.ts";

/** Guests that leave the work to the host. */

const IMPORT = `import { find, rows, send } from "safeworld:host"; const codeOf = (call) => call.then(() => "ok", (e) => e.code);`;

async function withFunctions() {
  const checked = vi.fn((row) => row);
  const Id = z.object({ id: z.string() });
  const functions = {
    find: { action: "crm", input: Id, resource: ({ id }) => id, query: ({ id }) => "x".repeat(Number(id)) },
    rows: { action: "crm", input: z.array(z.preprocess(checked, Id)), query: (rows) => rows.length },
    send: { action: "crm", input: Id, effect() {} },
  };
  const policy = {
    actions: { crm: { risk: 1, reversibility: "reversible" } },
    rules: [{ action: "crm", verdict: "allow" }],
  };
  const { runtime } = await setUp({}, { functions, policy });
  const run = async (body, limits?) => (await runtime.run({ code: `${IMPORT} export default ${body}`, limits })).value;
  return { run, checked };
}

test("the host survives every guest: an input is limited by its values, and text counts as one", async () => {
  const { run } = await withFunctions();
  expect(await run(`codeOf(send({ id: "a", unknown: Array(3e5).fill(0) }))`)).toBe("QUOTA_EXCEEDED");
  expect(await run(`codeOf(send({ id: '",[{\\\\'.repeat(3e5) }))`)).toBe("ok");
  const twice = `[await codeOf(send({ id: "a", x: Array(2e5).fill(0) })), await codeOf(send({ id: "b", x: Array(2e5).fill(0) }))]`;
  expect(await run(twice, { memoryMb: 20 })).toEqual(["ok", "QUOTA_EXCEEDED"]);
  expect(await run(`codeOf(find({ id: "0".repeat(1e4) }))`)).toBe("INVALID_INPUT");
});

test("a long list is checked only as far as its first fault", async () => {
  const { run, checked } = await withFunctions();
  expect(await run(`rows([{ id: "a" }, ...Array(1e4).fill({})]).catch((e) => e.message)`)).toMatch(/at \[1\]\.id$/);
  expect(checked).toHaveBeenCalledTimes(2);
});

test("answers that were asked for together count against the run's memory", async () => {
  const { run } = await withFunctions();
  const codes = await run(`Promise.all(Array.from({ length: 20 }, () => codeOf(find({ id: "2e6" }))))`, {
    memoryMb: 32,
  });
  expect(codes.filter((code) => code === "QUOTA_EXCEEDED")).toHaveLength(4);
});

test("a response is cut off once the run could not hold it, and zeros arrive whole", async () => {
  const { origin, host } = await serve(({ url }, response) => {
    response.writeHead(200, { "content-encoding": "gzip" }).write(gzipSync(Buffer.alloc(Number(url.slice(1)))));
    if (url === "/3e6") response.end();
  });
  const { runtime } = await setUp(
    {},
    { policy: { rules: [{ action: "http.get", resource: host, verdict: "allow" }] } },
  );
  const code = `export default (url) => fetch(url).then((r) => r.arrayBuffer()).then((b) => b.byteLength, (e) => e.code)`;
  const get = async (size) =>
    (await runtime.run({ code, input: `${origin}/${size}`, limits: { memoryMb: 16, waitMs: 5000 } })).value;
  expect(await get("3e6")).toBe(3e6);
  expect(await get("20e6")).toBe("QUOTA_EXCEEDED");
});

test("a request's headers are counted before they are read", () => {
  const headers = Object.fromEntries(Array.from({ length: 257 }, (_, n) => [`h${n}`, n]));
  const { error } = HTTP_FUNCTIONS["http.get"].input.safeParse({ url: "http://example.com", headers });
  expect(error.issues).toMatchObject([{ message: expect.stringContaining("at most 256 headers") }]);
});
