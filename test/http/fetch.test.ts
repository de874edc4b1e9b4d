import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { folder } from "../support/folders.ts";
import { setUp } from "../support/runtime.ts";
import { openTo, serve } from "./server.ts";

function echo({ url, headers }, response) {
  if (url === "/bytes") return response.end(Buffer.from([0, 255, 128]));
  if (url === "/empty") return response.writeHead(204).end();
  if (url === "/never") return undefined;
  if (url === "/asked") {
    const { pragma, referer, range, "cache-control": cache, "accept-encoding": codings } = headers;
    return response.end(JSON.stringify([pragma, referer, cache, range && codings]));
  }
  response.writeHead(url === "/missing" ? 404 : 200, {
    "content-type": "application/json",
    "set-cookie": ["a=1", "b=2"],
  });
  return response.end(`\ufeff${JSON.stringify({ token: headers["x-token"], text: "é😀" })}`);
}

async function allowed(files = {}) {
  const server = await serve(echo);
  const policy = openTo(server.host, { action: "fs.read", verdict: "allow" });
  return { ...server, ...(await setUp(files, { policy })) };
}

const AS_IN_NODE = [
  async (origin) => {
    const response = await fetch(new URL("/to?url=/missing", origin), { headers: [["X-Token", " t "]] });
    const { ok, status, statusText, url, redirected, headers } = response;
    return [
      ok,
      status,
      statusText,
      url,
      redirected,
      headers.getSetCookie(),
      await response.clone().text(),
      await response.json(),
    ];
  },
  async (origin) => [...(await (await fetch(new Request(`${origin}/bytes`))).bytes())],
  async (origin) => (await Array.fromAsync((await fetch(`${origin}/bytes`)).body)).flatMap((chunk) => [...chunk]),
  async (origin) => [(await fetch(`${origin}/empty`)).body, await (await fetch(origin, { method: "head" })).text()],
  async (origin) => (await (await fetch(origin)).blob()).type,
  (origin) => fetch(`${origin}/never`, { signal: AbortSignal.timeout(20) }),
  (origin) => fetch(origin, { signal: AbortSignal.abort() }),
  async (origin) => {
    const controller = new AbortController();
    const response = await fetch(origin, { signal: controller.signal });
    controller.abort();
    return response.text();
  },
  (origin) =>
    Promise.all(
      [
        { cache: "no-store" },
        { cache: "no-cache" },
        { cache: "reload", headers: { "cache-control": "a" } },
        { headers: { "if-none-match": "a" } },
        { headers: { range: "bytes=0-" } },
        { referrer: `${origin}/a?b#c` },
        { referrer: "http://example.com/a" },
        { referrer: "https://example.com/a" },
        { referrer: "https://example.com/a", referrerPolicy: "unsafe-url" },
        { referrer: `${origin}/a`, referrerPolicy: "no-referrer" },
      ].map(async (init) => (await fetch(`${origin}/asked`, init)).text()),
    ),
  (origin) => fetch(origin, { body: "a" }),
  () => fetch("not a url"),
  async (origin) => {
    const fetched = await fetch(origin);
    const all = [fetched, Response.error(), Response.redirect(origin), Response.json(1), new Response("", fetched)];
    const tried = (change) => Promise.try(change).then(String, String);
    const changes = ({ headers }) => ["set", "append", "delete"].map((how) => tried(() => headers[how]("a", "b")));
    return Promise.all([...all, ...all.map((response) => response.clone())].flatMap(changes));
  },
  async () => {
    const response = Response.json({ a: 1 }, { status: 201 });
    return [
      [...response.headers],
      response.bodyUsed,
      await response.text(),
      response.bodyUsed,
      await response.text().catch((error) => error.name),
    ];
  },
  () => [
    ...new Headers([
      ["B", "1"],
      ["a", "2"],
      ["b", "3"],
    ]),
  ],
  async () => {
    const form = new FormData();
    form.append('a"b', "c\nd");
    form.append("file", new Blob(["e"], { type: "text/csv" }), "f.csv");
    const response = new Response(form);
    return (await response.text()).replaceAll(response.headers.get("content-type").split("=")[1], "BOUNDARY");
  },
  () => {
    const headers = new Headers({ a: "1", b: "2", c: "3" });
    for (const [name] of headers) headers.delete(name);
    return Array.from(headers.keys(), (name) => [name, headers.set("d", "4")].join());
  },
  () => new Headers({ "a b": "c" }),
  () => new Response("a", { status: 204 }),
  () => new Response(ReadableStream.from([Buffer.from("a"), Buffer.from("b")])).clone().text(),
  async (origin) => {
    const request = new Request(origin, { method: "POST", body: new URLSearchParams({ a: "b c" }) });
    return [
      request.headers.get("content-type"),
      await request.clone().text(),
      (await request.arrayBuffer()).byteLength,
    ];
  },
];

test("a guest's fetch answers as Node's does", async () => {
  const { runtime, origin } = await allowed();
  const outcome = async (use, origin) => Promise.try(use, origin).catch((error) => ({ thrown: error.name }));
  for (const use of AS_IN_NODE) {
    const { value, error } = await runtime.run({
      code: `export default (origin) => (${outcome})(${use}, origin)`,
      input: origin,
    });
    expect({ value, error }, `${use}`).toEqual({ value: await outcome(use, origin), error: null });
  }
});

test("without a rule for the host nothing is sent, and the run records the refusal", async () => {
  const { origin, host, received } = await serve();
  const { runtime } = await setUp();
  const code = `export default Promise.all(["GET", "POST"].map((method) => fetch("${origin}", { method }).catch((error) => error.code)))`;
  const { value, refusals, plan } = await runtime.run({ code });
  expect({ value, plan, received }).toEqual({
    value: ["REFUSED_BY_GATE", "REFUSED_BY_GATE"],
    plan: null,
    received: [],
  });
  expect(refusals).toMatchObject([
    { action: "http.get", resource: host },
    { action: "http.post", resource: host },
  ]);
});

test("a POST waits in the plan, and a person's commit sends it once", async () => {
  const { runtime, origin, received } = await allowed();
  const code = `const response = await fetch("${origin}/bytes", { method: "POST", body: new Uint8Array([0, 255]) });
    export default [response.status, response.headers.get("idempotency-key")];`;
  const { value, plan } = await runtime.run({ code });
  expect((await runtime.commit(plan.id)).error.code).toBe("REFUSED_BY_GATE");
  expect(received).toEqual([]);

  expect((await runtime.commit(plan.id, { person: true })).ok).toBe(true);
  expect((await runtime.commit(plan.id, { person: true })).ok).toBe(false);
  expect(received).toMatchObject([{ method: "POST", body: Buffer.from([0, 255]) }]);
  expect(value).toEqual([202, received[0].headers["idempotency-key"]]);
});

test.each([
  "console.log(await response.json())",
  "if ((await response.json()).error);",
  "await response.text()",
  "await response.arrayBuffer()",
  "await response.blob()",
  "await response.clone().text()",
  "await response.body.getReader().read()",
  "for await (const chunk of response.body);",
  "await new Response(response.body).text()",
  "await response.body.pipeThrough(new TextDecoderStream()).getReader().read()",
])("a planned request has no answer for: %s", async (reading) => {
  const { runtime, origin } = await allowed();
  const code = `const response = await fetch("${origin}", { method: "PUT", body: "a" }); ${reading}`;
  expect(await runtime.run({ code })).toMatchObject({
    ok: false,
    plan: null,
    error: { message: expect.stringMatching(/PUT .* is planned, and has no answer yet/) },
  });
});

test("a script can catch the rejection of a planned request's body, and the request stays in the plan", async () => {
  const { runtime, origin } = await allowed();
  const code = `return (await fetch("${origin}", { method: "PUT", body: "a" })).text().catch((error) => error.code)`;
  const { value, plan } = await runtime.run({ code });
  expect([value, plan.operations.length]).toEqual(["REQUEST_PLANNED", 1]);
});

test("a client that swallows a failure to read the body cannot pass off a planned request's answer as empty", async () => {
  const { runtime, origin, received } = await allowed({
    "node_modules/client/index.js": `exports.post = async (url) =>
      ({ data: await (await fetch(url, { method: "POST" })).text().catch(() => "") })`,
  });
  const run = (use) => runtime.run({ code: `const { data } = await require("client").post("${origin}"); ${use}` });
  expect((await run("console.log('#' + data.text)")).error?.message).toMatch(/POST .* is planned/);
  const { plan } = await run(`await fetch("${origin}", { method: "PUT", body: { copy: data.text } })`);
  expect(await runtime.commit(plan.id, { person: true })).toMatchObject({ ok: true });
  expect(`${received[1].body}`).toBe('{"copy":"é😀"}');
});

/** Each reads an answer as some well-known client does. */
const CLIENTS = {
  "node_modules/client/index.js": `const { parse } = JSON, post = (url) => fetch(url, { method: "POST" });
    exports.text = async (url) => (await post(url)).text();
    exports.json = async (url) => JSON.parse(await exports.text(url));
    exports.measured = async (url) => { const text = await exports.text(url); return [JSON.parse(text), text.length] };
    exports.byType = async (url) => {
      const response = await post(url), text = await response.text(), headers = Object.fromEntries(response.headers);
      if ("deprecation" in headers || headers.link || response.headers.get("content-length")) throw new Error("unknown");
      try { return { headers, data: /json/.test(response.headers.get("content-type")) ? parse(text) : text } }
      catch { return { headers, data: text } }
    };
    exports.copied = async (url) => {
      const headers = {};
      for (const [name, value] of (await post(url)).headers) headers[name] = value;
      return headers;
    };
    exports.careful = async (url) => {
      const response = await post(url), data = await response.json();
      return response.headers.get("location") && typeof data !== "string" ? { data: data ?? {} } : null;
    };
    exports.failed = async (url) => ((await (await post(url)).json()).error ? 1 : 0);
    exports.parsedFailed = async (url) => ((await exports.json(url)).error ? 1 : 0);
    exports.hasError = (data) => !!data.error;
    exports.isSet = async (value) => { await 0; return value !== undefined };
    exports.rawNames = async (message) => (await message).rawHeaders.filter((_, at) => at % 2 === 0);
    exports.ask = (headers, method, name) => headers[method](name);
    exports.field = (record, name) => record[name];
    exports.locationOfCopy = async (url) => new Headers((await post(url)).headers).get("location");
    exports.rebuilt = async (url) => {
      const copy = new Response(null, await post(url)).clone();
      copy.headers.set("x-own", [copy.headers.has("a"), copy.headers.get("a"), ...copy.headers.keys()].join());
      return copy;
    }`,
};

async function chaining() {
  const headers = { location: "/7", "x-left": "9", "set-cookie": ["a=1", "b=2"] };
  const { host, origin, received } = await serve((_, response) => response.writeHead(201, headers).end('{ "id": 7 }'));
  const { runtime } = await setUp(CLIENTS, { policy: openTo(host, { action: "fs.read", verdict: "allow" }) });
  const run = (value) =>
    runtime.run({
      code: `import client from "client"; import { later } from "safeworld:host"; import http from "node:http";
        const url = "${origin}", post = () => fetch(url, { method: "POST" });
        await fetch(url, { method: "PUT", body: [${value}] })`,
    });
  const sent = async (value) => {
    const { plan, error } = await run(value);
    expect(error, value).toBeNull();
    expect(await runtime.commit(plan.id, { person: true }), value).toMatchObject({ ok: true });
    return JSON.parse(received.at(-1).body)[0];
  };
  return { run, sent };
}

test("each header of a planned request's answer is known after the commit, and is never taken to be absent", async () => {
  const { run, sent } = await chaining();
  const request = "new Promise((done) => http.request(url, { method: 'POST' }, (got) => done(got.resume())).end())";
  expect(await sent("(await post()).headers.get('X-Left')")).toBe("9");
  expect(await sent("(await post()).headers.getSetCookie()")).toEqual(["a=1", "b=2"]);
  expect(await sent("(await post()).headers.get('set-cookie')")).toBe("a=1, b=2");
  expect(await sent(`(await ${request}).headers["set-cookie"][0]`)).toBe("a=1");
  expect(await sent(`(await ${request}).headers["x-left"]`)).toBe("9");
  expect(await sent("(await client.byType(url)).headers['x-left']")).toBe("9");
  expect(await sent("(await client.copied(url)).location")).toBe("/7");
  expect(await sent("(await client.copied(url))['x-left']")).toBe("9");
  expect(await sent("Object.hasOwn(Object.assign(await client.copied(url), { a: 1 }), 'a')")).toBe(true);
  expect(await sent("(await client.rebuilt(url)).status")).toBe(202);
  expect((await run("console.log((await post()).headers)")).stdout).toMatch(
    /^Headers \{ 'idempotency-key': '[\w-]{36}' \}/,
  );
  expect(await sent("(await client.rebuilt(url)).headers.get('x-own')")).toBe("false,,idempotency-key");
  expect(await sent("console.log((await client.rebuilt(url)).headers)")).toBeNull();
  expect(await sent(`await client.rawNames(${request})`)).toEqual(["idempotency-key"]);
  expect(await sent(`Object.assign(await ${request}, { rawHeaders: ["a"] }).rawHeaders`)).toEqual(["a"]);
  expect(await sent(`Object.assign((await ${request}).headers, { a: "b" }).a`)).toBe("b");
  expect(await sent(`console.log(await ${request})`)).toBeNull();
  expect(await sent("console.log(await post(), (await client.byType(url)).headers)")).toBeNull();
  for (const use of [
    "(await post()).headers.has('a')",
    "[...(await post()).headers]",
    "!(await client.copied(url)).link",
    ...["get('location')", "has('a')", "getSetCookie()", "forEach(() => {})"].map(
      (use) => `(await client.rebuilt(url)).headers.${use}`,
    ),
    `"a" in (await ${request}).headers`,
    `({ ...(await ${request}).headers }).location`,
    `(await ${request}).rawHeaders.length`,
    `(await ${request}).headersDistinct.location`,
    `Object.hasOwn((await ${request}).headers, "location")`,
    "Object.keys((await client.byType(url)).headers)",
  ]) {
    expect((await run(use)).error?.message, use).toContain("known only after the commit");
  }
});

test("a package takes no header to be absent when it asks for the script, nor Location in a copy", async () => {
  const { run, sent } = await chaining();
  expect(await sent("client.ask((await post()).headers, 'get', 'x-left')")).toBe("9");
  expect(await sent("client.field(await client.copied(url), 'x-left')")).toBe("9");
  for (const use of [
    "client.ask((await post()).headers, 'has', 'x-left')",
    "client.ask((await post()).headers, 'keys')",
    "client.ask((await client.rebuilt(url)).headers, 'get', 'x-left')",
    "await client.locationOfCopy(url)",
  ]) {
    expect((await run(use)).error?.message, use).toContain("known only after the commit");
  }
});

test("a client may test the whole answer that it has read, but no field of it, and nothing for the script", async () => {
  const { run, sent } = await chaining();
  expect(await sent("(await client.careful(url)).data.id")).toBe(7);
  for (const use of [
    "await client.failed(url)",
    "await client.parsedFailed(url)",
    "client.hasError((await client.careful(url)).data)",
    "await client.isSet((await client.careful(url)).data.error)",
    "await client.isSet(await (await post()).json())",
  ]) {
    expect((await run(use)).error?.message, use).toContain("known only after the commit");
  }
});

test("the first planned request is treated as later ones are, though a method is read before fetch is", async () => {
  const { runtime, origin } = await allowed();
  const headers = `(await fetch("${origin}", { method: "POST" })).headers`;
  const record = await runtime.run({
    code: `const { etag } = Object.fromEntries(${headers}); await fetch("${origin}", { method: "PUT", body: [etag] })`,
  });
  expect(record).toMatchObject({ error: null, plan: { operations: [{}, { uses: [1] }] } });
  for (const use of [
    `["a"].includes(${headers}.get("a"))`,
    `new Set(["a"]).has(${headers}.get("a"))`,
    `Object.keys(Object.fromEntries(${headers}))`,
  ]) {
    expect((await runtime.run({ code: use })).error?.message, use).toContain("known only after the commit");
  }
  expect((await runtime.run({ code: "let none; return none?.ids.has(await 1) ?? 2" })).value).toBe(2);
});

test("the text that a package reads of a planned request's answer is JSON only if it was parsed", async () => {
  const { run, sent } = await chaining();
  expect(await sent("(await client.byType(url)).data")).toEqual({ id: 7 });
  expect(await sent("await client.json(url)")).toEqual({ id: 7 });
  expect(await sent("await client.measured(url)")).toEqual([{ id: 7 }, 11]);
  expect(await sent("(await client.text(url)).$result")).toEqual({ id: 7 });
  expect(await sent(`later\`\${await client.text(url)}\``)).toBe('{ "id": 7 }');
  for (const use of ["await client.text(url)", "(await client.text(url)).length"]) {
    expect((await run(use)).error?.message, use).toContain("as text or as JSON");
  }
});

test("a guest's fetch leaves the host's own as it was", async () => {
  const { origin, host } = await serve();
  const program = `import { createRuntime } from ${JSON.stringify(path.resolve("dist/index.js"))};
    const dispatchers = () => Object.getOwnPropertySymbols(globalThis).filter((key) => /undici/.test(key.description));
    await fetch("${origin}");
    const before = dispatchers().map((key) => globalThis[key]);
    const policy = { rules: [{ action: "http.get", resource: "${host}", verdict: "allow" }] };
    await using runtime = await createRuntime({ root: ".", state: ${JSON.stringify(folder())}, policy });
    const { value } = await runtime.run({ code: "return (await fetch('${origin}')).text()" });
    console.log(value, before.length > 0, dispatchers().every((key, at) => globalThis[key] === before[at]));`;
  const args = ["--input-type=module", "-e", program];
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: folder() });
  expect(stdout).toBe("hello true true\n");
});
