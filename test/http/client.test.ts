import dns from "node:dns/promises";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { HTTP_LIMITS, send } from "../../src/core/http/client.ts";
import { HTTP_FUNCTIONS } from "../../src/core/http/index.ts";
import { createGate } from "../../src/gate/index.ts";
import { serve } from "./server.ts";

function allowing(...hosts) {
  const gate = createGate({ rules: hosts.map((resource) => ({ action: "http.*", resource, verdict: "allow" })) });
  const authorize = async (action, resource) => gate.check({ actor: "host", action, resource });
  return { actor: "host", key: "key-1", signal: new AbortController().signal, authorize };
}

/** Points every name at loopback, as a hostile owner of a name could. */
function resolveToLoopback() {
  const lookup = vi.spyOn(dns, "lookup").mockResolvedValue([{ address: "127.0.0.1", family: 4 }]);
  onTestFinished(() => lookup.mockRestore());
  return lookup;
}

test("a redirect to a host that no rule allows is refused before anything reaches it", async () => {
  const [first, second] = [await serve(), await serve()];
  const sending = send("GET", { url: `${first.origin}/to?url=${second.origin}` }, allowing(first.host, "*"));
  await expect(sending).rejects.toMatchObject({ refusal: { rule: "private-address", resource: second.host } });
  expect(second.received).toEqual([]);
});

test("credentials follow a redirect within their origin, and no further", async () => {
  const [first, second] = [await serve(), await serve()];
  const headers = { Authorization: "Bearer t", cookie: "c=1", "x-api-key": "k", accept: "text/csv" };
  const url = `${first.origin}/to?url=${encodeURIComponent(`/to?url=${second.origin}/end`)}`;
  const response = await send("GET", { url, headers }, allowing("127.0.0.1"));
  expect(response).toMatchObject({ status: 200, body: "hello", redirected: true, url: `${second.origin}/end` });
  expect(first.received[1].headers).toMatchObject({ authorization: "Bearer t", "x-api-key": "k" });
  const crossed = second.received[0].headers;
  expect(Object.keys(headers).filter((name) => name.toLowerCase() in crossed)).toEqual(["accept"]);
});

test("redirects end, stay on HTTP, and can be left to the caller", async () => {
  const { origin, host } = await serve();
  const get = (path, redirect?) => send("GET", { url: origin + path, redirect }, allowing(host));
  await expect(get("/to")).rejects.toThrow("more than 20 times");
  await expect(get("/to?url=data:,x")).rejects.toThrow("plain http");
  await expect(get("/to?url=/", "error")).rejects.toThrow("redirected");
  expect(await get("/to?url=/", "manual")).toMatchObject({ status: 302, headers: { location: "/" } });
});

test("an allowed name that resolves to a private address is refused, until a rule names the address", async () => {
  const { port, host, received } = await serve();
  const lookup = resolveToLoopback();
  const request = { url: `http://service.test:${port}/` };
  const refusal = { rule: "private-address", resource: host };
  await expect(send("GET", request, allowing("service.test"))).rejects.toMatchObject({ refusal });
  await expect(send("GET", request, allowing("*"))).rejects.toMatchObject({ refusal });
  expect(received).toEqual([]);
  expect((await send("GET", request, allowing("service.test", host))).body).toBe("hello");
  // One answer for each request: there is no second one to rebind.
  expect(lookup).toHaveBeenCalledTimes(3);
});

test("a rule for localhost names loopback", async () => {
  const { port } = await serve();
  resolveToLoopback();
  expect((await send("GET", { url: `http://localhost:${port}/` }, allowing("localhost"))).body).toBe("hello");
});

test("a response is capped by its size after decompression", async () => {
  const { origin, host } = await serve(({ url }, response) =>
    response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(Buffer.alloc(Number(url.slice(1)), "a"))),
  );
  const get = (size) => send("GET", { url: `${origin}/${size}` }, allowing(host), { ...HTTP_LIMITS, responseMb: 1 });
  expect((await get(2 ** 20)).body).toHaveLength(2 ** 20);
  await expect(get(2 ** 20 + 1)).rejects.toThrow("larger than 1 MB");
});

test("a response that never ends is given up", async () => {
  const { origin, host } = await serve((_, response) => response.write("a start"));
  const sending = send("GET", { url: origin }, allowing(host), { ...HTTP_LIMITS, exchangeMs: 50 });
  await expect(sending).rejects.toThrow("waited 50 ms");
});

test.each([
  { headers: { "X-HTTP-Method-Override": "DELETE" } },
  { headers: { x_http_method: "DELETE" } },
  { headers: { "x-method-override": "DELETE" } },
  { headers: { Host: "other.test" } },
  { headers: { a: "b\r\nc: d" } },
  { url: "http://service.test/?_method=DELETE" },
  { url: "http://user:pass@service.test/" },
  { url: "file:///a" },
  { method: "DELETE" },
  { body: "a" },
])("a query cannot be disguised with %j", (disguise) => {
  const { input } = HTTP_FUNCTIONS["http.get"];
  expect(input.safeParse({ url: "http://service.test/" }).success).toBe(true);
  expect(input.safeParse({ url: "http://service.test/", ...disguise }).success).toBe(false);
});

test("an effect carries its key, is sent on only by 307 and 308, and fails if the server refuses it", async () => {
  const { origin, host, received } = await serve(({ url }, response) => response.writeHead(Number(url.slice(1))).end());
  const post = (path) => HTTP_FUNCTIONS["http.post"].effect({ url: origin + path, body: "pay" }, allowing(host));
  expect((await post("/to?status=303&url=/200")).status).toBe(303);
  expect(received).toHaveLength(1);
  expect((await post("/to?status=307&url=/201")).status).toBe(201);
  expect(received.at(-1)).toMatchObject({
    method: "POST",
    body: Buffer.from("pay"),
    headers: { "idempotency-key": "key-1" },
  });
  await expect(post("/500")).rejects.toThrow("500");
});
