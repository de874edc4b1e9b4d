import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { setUp } from "../support/runtime.ts";
import { openTo, serve } from "./server.ts";

function answer({ url, headers }, response) {
  if (url === "/never") return;
  if (url === "/packed") response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync("unpacked"));
  else
    response.writeHead(201, { "set-cookie": ["a=1", "b=2"] }).end(`${url} ${headers["x-a"]} ${headers.authorization}`);
}

async function allowed() {
  const server = await serve(answer);
  return { ...server, ...(await setUp({}, { policy: openTo(server.host) })) };
}

const ASK = `const http = require("http");
const ask = (url, options = {}, body) => new Promise((resolve) => {
  const seen = [];
  const request = http.request(url, options, (response) => {
    const headers = response.statusCode === 202 ? {} : response.headers;
    seen.push(response.statusCode, headers["set-cookie"] ?? headers.location ?? headers["content-encoding"]);
    response.setEncoding("utf8").on("data", (text) => seen.push(text)).on("error", (error) => seen.push(error.code));
  });
  request.on("timeout", () => request.destroy()).on("error", (error) => seen.push(error.code));
  request.on("close", () => setImmediate(resolve, seen)).end(body);
}).catch((error) => error.code);`;

test("http.request gives what it gives in Node", async () => {
  const { runtime, origin } = await allowed();
  const code = `${ASK} const origin = "${origin}"; Promise.all([
    ask(origin + "/a?b", { auth: "u:p", headers: { "X-A": ["1", "2"], connection: "close" } }),
    ask(new URL(origin), { path: "/to?url=/a" }),
    ask(origin + "/never", { timeout: 20 }),
    ask(origin + "/never", { signal: AbortSignal.timeout(20) }),
    ask(origin, { headers: { "a b": "c" } }),
    ask(origin, { path: "/a b" }),
    ask(origin, { protocol: "https:" }),
  ]).then((all) => console.log(JSON.stringify(all)));`;
  const node = await promisify(execFile)(process.execPath, ["-e", code], { env: {} });
  expect((await runtime.run({ code })).stdout).toBe(node.stdout);
});

test("http.request is gated as fetch is: a POST joins the plan, and a server that no rule allows is not reached", async () => {
  const { runtime, origin, received } = await allowed();
  const other = await serve();
  const code = `${ASK} return [await ask("${origin}/packed"), await ask("${origin}", { method: "POST" }, "hi"), await ask("${other.origin}")]`;
  const { value, plan } = await runtime.run({ code });
  expect(value).toEqual([[200, null, "unpacked"], [202, null, "REQUEST_PLANNED"], [expect.any(String)]]);
  expect([received.length, other.received.length]).toEqual([1, 0]);
  expect(await runtime.commit(plan.id, { person: true })).toMatchObject({ ok: true });
  expect([received[1].method, `${received[1].body}`]).toEqual(["POST", "hi"]);
});

test("no invented answer: the body of a planned request cannot be read, but can be discarded", async () => {
  const { runtime, origin } = await allowed();
  const post = (take) =>
    runtime.run({ code: `require("http").request("${origin}", { method: "POST" }, async (r) => { ${take} }).end()` });
  const { error } = await runtime.run({ code: `await (await fetch("${origin}", { method: "POST" })).text()` });
  for (const take of [
    `r.on("data", () => {}).on("end", () => {})`,
    `r.resume().on("data", () => {})`,
    `r.on("readable", () => r.read())`,
    `r.read()`,
    `r.pipe(process.stdout)`,
    `for await (const chunk of r);`,
    `await require("stream/consumers").text(r)`,
    `await new Response(require("stream").Readable.toWeb(r)).text()`,
  ]) {
    expect((await post(take)).error?.message, take).toBe(error.message);
  }
  const drained = await post(`r.resume().on("end", () => console.log(r.statusCode))`);
  expect(drained).toMatchObject({ error: null, stdout: "202\n", plan: { operations: [{}] } });
  expect((await post("")).error).toBeNull();
});

test.each([
  ['{ path: "/bucket/a/../b" }).end()', /path/],
  ['{ path: "/a?b#c" }).end()', /path/],
  ['{ method: "PUT", headers: { "Content-Length": 1 } }).end("é")', /Content-Length/],
  ['{ method: "PUT", headers: { "Content-Length": 1 } }).end()', /Content-Length/],
  ['{ method: "PUT", headers: { "Content-Length": 1 } }).write("a")', /end\(\)/],
])("a request that would not be sent as Node sends it fails: %s", async (rest, message) => {
  const { runtime, origin, received } = await allowed();
  const { error, plan } = await runtime.run({ code: `require("http").request("${origin}", ${rest}` });
  expect({ message: error?.message, plan, received }).toEqual({
    message: expect.stringMatching(message),
    plan: null,
    received: [],
  });
});

test("a request that is ended later is sent, and beforeExit still fires", async () => {
  const { runtime, origin } = await allowed();
  const code = `process.on("beforeExit", () => console.log("last"));
    const request = require("http").request("${origin}", (response) => console.log(response.statusCode));
    setTimeout(() => request.end(), 1);`;
  expect(await runtime.run({ code })).toMatchObject({ error: null, stdout: "201\nlast\n" });
});

test("http.get asks for no compression of its own accord, which would change the length and the ETag", async () => {
  const { runtime, origin, received } = await allowed();
  await runtime.run({ code: `require("http").get("${origin}")` });
  expect(received[0].headers["accept-encoding"]).toBe("identity");
});

test("a request that would connect by itself or through a proxy's agent is refused, and not sent directly", async () => {
  const { runtime, origin, received } = await allowed();
  for (const [options, refused] of [
    ["{ createConnection() {} }", "The option createConnection"],
    [`{ agent: Object.assign(new http.Agent(), { proxy: new URL("${origin}") }) }`, "A request to a proxy"],
  ]) {
    const { error } = await runtime.run({ code: `const http = require("http"); http.get("${origin}", ${options})` });
    expect(error?.message, options).toContain(refused);
  }
  expect(received).toEqual([]);
});

test("a request that would look up its server's address by itself is refused, and not sent elsewhere", async () => {
  const { runtime, origin, received } = await allowed();
  for (const options of ["{ lookup() {} }", "{ agent: new http.Agent({ lookup() {} }) }"]) {
    const { error } = await runtime.run({ code: `const http = require("http"); http.get("${origin}", ${options})` });
    expect(error?.message, options).toContain("The option lookup");
  }
  expect(received).toEqual([]);
});
