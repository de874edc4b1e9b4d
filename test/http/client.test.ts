import dns from "node:dns/promises";
import { brotliCompressSync, deflateSync, gzipSync, zstdCompressSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { createGate } from "../../src/gate/index.ts";
import { HTTP_LIMITS, send } from "../../src/host/http/client.ts";
import { HTTP_FUNCTIONS } from "../../src/host/http/index.ts";
import { setVariables } from "../support/variables.ts";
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
  { headers: { "X-Original-URL": "/admin" } },
  { headers: { Host: "other.test" } },
  { headers: { "Transfer-Encoding": "chunked" } },
  { headers: { "Proxy-Authorization": "Basic x" } },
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

test("a response is decompressed, and one that is cut short is an error", async () => {
  const bodies = {
    deflate: deflateSync("hi"),
    "gzip, BR": brotliCompressSync(gzipSync("hi")),
    "gzip, identity": gzipSync("hi"),
    other: "hi",
  };
  const { origin, host } = await serve(({ url }, response) => {
    const coding = decodeURIComponent(url.slice(1));
    if (coding in bodies) response.writeHead(200, { "content-encoding": coding }).end(bodies[coding]);
    else response.writeHead(200, { "content-length": 9 }).write("hi", () => response.destroy());
  });
  const get = (path) => send("GET", { url: `${origin}/${path}` }, allowing(host));
  for (const coding of Object.keys(bodies)) expect((await get(coding)).body).toBe("hi");
  await expect(get("cut")).rejects.toThrow("failed: aborted");
});

test("a stated length cannot pass off part of a body as a second request", async () => {
  const { origin, host, received } = await serve();
  const body = "DELETE /all HTTP/1.1\r\nHost: a\r\n\r\n";
  await send("POST", { url: origin, body, headers: { "Content-Length": "0" } }, allowing(host));
  expect(received).toMatchObject([{ method: "POST", body: Buffer.from(body) }]);
});

test("the port of another protocol is refused before its name is looked up", async () => {
  const lookup = vi.spyOn(dns, "lookup").mockRejectedValue(new Error("looked up"));
  onTestFinished(() => lookup.mockRestore());
  await expect(send("GET", { url: "http://mail.test:25/" }, allowing("mail.test"))).rejects.toThrow("port 25");
});

async function behindProxy(variable) {
  const proxy = await serve((_, response) => response.end("from the proxy"));
  setVariables({ [variable]: `http://user:secret@${proxy.host}` });
  return proxy;
}

test("a request goes through the host's proxy, which may know names that the host does not", async () => {
  const { received } = await behindProxy("HTTP_PROXY");
  resolveToLoopback().mockRejectedValue(new Error("no such name"));
  const response = await send("GET", { url: "http://service.test/a?b" }, allowing("service.test"));
  expect(response.body).toBe("from the proxy");
  const headers = { host: "service.test", "proxy-authorization": `Basic ${btoa("user:secret")}` };
  expect(received).toMatchObject([{ url: "http://service.test/a?b", headers }]);
});

test("NO_PROXY is honoured, and a proxy does not open the way to a private name", async () => {
  const [proxy, direct] = [await behindProxy("http_proxy"), await serve()];
  resolveToLoopback();
  const sending = send("GET", { url: "http://service.test/" }, allowing("service.test"));
  await expect(sending).rejects.toMatchObject({ refusal: { rule: "private-address" } });
  vi.stubEnv("NO_PROXY", "127.0.0.1");
  expect((await send("GET", { url: direct.origin }, allowing(direct.host))).body).toBe("hello");
  expect(proxy.received).toEqual([]);
});

test("a tunnel that the proxy refuses is a plain failure, and not the server's answer", async () => {
  const { server } = await behindProxy("HTTPS_PROXY");
  resolveToLoopback().mockResolvedValue([]);
  const tunnels = [];
  server.on("connect", ({ url }, socket) => {
    tunnels.push(url);
    socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  const sending = send("POST", { url: "https://service.test/" }, allowing("service.test"));
  await expect(sending).rejects.toThrow("The POST to service.test failed: the host's proxy answered 403");
  expect(tunnels).toEqual(["service.test:443"]);
});

test("a body in zstd, whose end cannot be checked, is neither asked for nor taken", async () => {
  const { origin, host, received } = await serve((_, response) =>
    response.writeHead(200, { "content-encoding": "zstd" }).end(zstdCompressSync("whole").subarray(0, -2)),
  );
  const headers = { "Accept-Encoding": "gzip, ZSTD;q=0.9, br" };
  await expect(send("GET", { url: origin, headers }, allowing(host))).rejects.toThrow("zstd");
  expect(received[0].headers["accept-encoding"]).toBe("gzip, br");
});
