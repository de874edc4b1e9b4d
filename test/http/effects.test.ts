import { expect, test } from "vitest";
import { OutcomeUnknown } from "../../src/host/functions.ts";
import { HTTP_LIMITS, send } from "../../src/host/http/client.ts";
import { setUp } from "../support/runtime.ts";
import { openTo, serve } from "./server.ts";

/** Plans one POST to a server that answers as given, and commits it. */
async function post(answer, beforeCommit = (_server) => {}) {
  const { server, origin, host, received } = await serve(answer);
  const { runtime } = await setUp({}, { policy: openTo(host) });
  const code = `return (await fetch("${origin}", { method: "POST", body: "pay" })).headers.get("idempotency-key")`;
  const { plan, value: key } = await runtime.run({ code });
  await beforeCommit(server);
  const { ok, error } = await runtime.commit(plan.id, { person: true });
  const [{ state }] = (await runtime.show(plan.id)).operations;
  const trail = (await runtime.log({ kind: "commit" })).map(({ reason }) => reason).join("\n");
  return { ok, message: error?.message, state, sent: received.length, key, trail };
}

test.each([
  ["drops the connection", (_, response) => response.destroy()],
  ["is a gateway that gave up", (_, response) => response.writeHead(504).end()],
  ["is behind Cloudflare, which gave up", (_, response) => response.writeHead(524).end()],
  ["is behind Cloudflare, which lost the connection", (_, response) => response.writeHead(520).end()],
])("a POST to a server that %s has an unknown outcome", async (_, answer) => {
  const { message, key, ...outcome } = await post(answer);
  expect(outcome).toMatchObject({ ok: false, state: "started", sent: 1 });
  expect(message).toContain(`key ${key}) gave no answer, so its outcome is unknown`);
  expect(message).not.toContain("failed");
});

test("a POST that runs out of time has an unknown outcome", async () => {
  const giveUp = new AbortController();
  const { origin } = await serve(() => giveUp.abort());
  await expect(send("POST", { url: origin }, { signal: giveUp.signal }, HTTP_LIMITS)).rejects.toThrow(OutcomeUnknown);
});

test("a POST that never reached a server has failed", async () => {
  const outcome = await post(undefined, (server) => new Promise((resolve) => server.close(resolve)));
  expect(outcome).toMatchObject({
    ok: false,
    state: "failed",
    sent: 0,
    message: expect.stringMatching(/ECONNREFUSED/),
  });
});

test.each([300, 301, 302, 400, 421, 503])("a POST answered with %i is sent once, and fails", async (status) => {
  const outcome = await post((_, response) => response.writeHead(status, { location: "/new" }).end("go \x1b[1maway"));
  expect(outcome).toMatchObject({ ok: false, state: "failed", sent: 1 });
  expect(outcome.trail).toMatch(new RegExp(`answered the POST with ${status} .*: go [^\x1b]+away`));
});

test("a POST that was accepted is done, although its response is cut short", async () => {
  const cutShort = (_, response) => response.writeHead(201, { "content-length": 9 }).write("a", () => response.end());
  expect(await post(cutShort)).toMatchObject({ ok: true, state: "done", sent: 1 });
});

test("an id of 64 bits reaches a later request with all its digits", async () => {
  const { origin, host, received } = await serve((_, response) =>
    response.end(
      '{"id": 1234567890123456789, "rest": ["\\" 1234567890123456789", 0.12345678901234568, 9007199254740991]}',
    ),
  );
  const { runtime } = await setUp({}, { policy: openTo(host) });
  const { plan } = await runtime.run({
    code: `import { later } from "safeworld:host";
      const made = await (await fetch("${origin}", { method: "POST" })).json();
      await fetch(later\`${origin}/\${made.id}\`, { method: "PUT", body: { rest: made.rest } })`,
  });
  expect((await runtime.commit(plan.id, { person: true })).error).toBeNull();
  expect(received[1].url).toBe("/1234567890123456789");
  expect(JSON.parse(received[1].body).rest).toEqual(['" 1234567890123456789', 0.12345678901234568, 2 ** 53 - 1]);
});
