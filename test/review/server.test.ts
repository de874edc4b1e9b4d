import fs from "node:fs";
import http from "node:http";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { startReview } from "../support/review.ts";
import { setUp } from "../support/runtime.ts";

function send(url, { body, ...options } = {}) {
  return new Promise((resolve, reject) => {
    const request = http.request(url, { method: body ? "POST" : "GET", ...options }, async (response) =>
      resolve({ status: response.statusCode, headers: response.headers, body: await text(response) }),
    );
    request.on("error", reject).end(body);
  });
}

test("the review server obeys only its own page", async () => {
  const made = await setUp();
  const { plan } = await made.runtime.run({ code: `require("fs").writeFileSync("a", "")` });
  const url = new URL(await startReview(made));
  const authorization = `Bearer ${url.searchParams.get("token")}`;
  const body = JSON.stringify({ id: plan.id, accepted: [], approved: [] });
  const commit = async (headers, more) => (await send(`${url.origin}/api/commit`, { body, headers, ...more })).status;

  expect(url.hostname).toBe("127.0.0.1");
  expect((await send(url)).headers["content-security-policy"]).toMatch(
    /^default-src 'none'; script-src 'sha256-[^ ]+';/,
  );
  expect((await send(url.origin)).status).toBe(401);
  expect((await send(`${url}x`)).status).toBe(401);
  expect((await send(url, { headers: { host: `evil.example:${url.port}` } })).status).toBe(403);
  expect(await commit({})).toBe(401);
  expect(await commit({ authorization, origin: "https://evil.example" })).toBe(403);
  expect(await commit({ authorization, origin: "null" })).toBe(403);
  expect(await commit({ authorization }, { method: "GET", body: undefined })).toBe(404);
  expect(await commit({ authorization }, { body: "{" })).toBe(400);
  expect(await commit({ authorization }, { body: "{}" })).toBe(400);
  expect(await commit({ authorization, "content-length": 2 ** 26, connection: "close" })).toBe(413);
  expect(fs.readdirSync(made.root)).toEqual([]);

  expect(await commit({ authorization, origin: url.origin })).toBe(200);
  expect(fs.readdirSync(made.root)).toEqual(["a"]);
});

test("the page's polling does not widen what a terminal accepts, and its no never commits", async () => {
  const made = await setUp({ a: "1", b: "1" });
  const { runtime, root } = made;
  const code = `const fs = require("fs"); fs.writeFileSync("out", fs.readFileSync("a") + fs.readFileSync("b"))`;
  const { id } = (await runtime.run({ code })).plan;
  const url = new URL(await startReview(made));
  const headers = { authorization: `Bearer ${url.searchParams.get("token")}` };
  const call = async (name) =>
    JSON.parse((await send(`${url.origin}/api/${name}`, { body: JSON.stringify({ id }), headers })).body);

  fs.writeFileSync(`${root}/a`, "2");
  await runtime.revalidate(id);
  fs.writeFileSync(`${root}/b`, "2");
  expect((await call("follow")).validity.changedInputs).toEqual(["a", "b"]);
  expect(await call("stale")).toEqual([]);
  expect((await runtime.commit(id, { person: true, acceptChangedInputs: true })).error?.code).toBe("PLAN_STALE");

  expect(await call("refuse")).toEqual({ isAsked: false });
  expect(fs.readdirSync(root)).toEqual(["a", "b"]);
});
