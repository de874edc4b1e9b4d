import { once } from "node:events";
import net from "node:net";
import { expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { folder } from "../support/folders.ts";
import { offering } from "../support/host-functions.ts";
import { setUp } from "../support/runtime.ts";
import { inMemory } from "../workspace/support.ts";
import { startRedis, startWorker } from "./servers.ts";

/** Stands before Redis, and once breaks a connection in place of the reply that `loses` picks. */
async function unreliable(port, loses, alter = (chunk) => chunk) {
  const proxy = { broke: false, queue: "" };
  const server = net.createServer((client) => {
    const redis = net.connect(port, "127.0.0.1");
    let command = "";
    client.on("data", (chunk) => {
      command = `${chunk}`;
      redis.write(alter(chunk));
    });
    redis.on("data", (reply) => {
      if (proxy.broke || !loses({ command, reply: `${reply}` })) return void client.write(reply);
      proxy.broke = true;
      redis.destroy();
    });
    redis.on("error", () => {}).on("close", () => client.destroy());
    client.on("error", () => {}).on("close", () => redis.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return Object.assign(proxy, { queue: `redis://127.0.0.1:${server.address().port}` });
}

test.each([
  ["posted", ({ command }) => command.includes("424242")],
  ["delivered", ({ reply }) => reply.includes("424242")],
])("a connection that breaks as a call is %s neither loses nor repeats its effect", async (_when, loses) => {
  const proxy = await unreliable((await startRedis()).port, loses);
  const policy = {
    actions: { send: { risk: 1, reversibility: "reversible" } },
    rules: [{ action: "send", verdict: "allow" }],
  };
  const functions = { send: { action: "send", input: z.number(), effect() {} } };
  const { runtime, root } = await setUp({}, { queue: proxy.queue, policy, functions, limits: { waitMs: 10_000 } });
  await startWorker(proxy.queue, root);
  const { error, plan } = await runtime.run({ code: `import { send } from "safeworld:host"; await send(424241 + 1)` });
  expect([proxy.broke, error, plan?.operations.length]).toEqual([true, null, 1]);
});

/** Puts each message that `marks` matches where nobody reads it. */
const misdelivering = (marks) => (chunk) => {
  for (const { index } of chunk.toString("latin1").matchAll(marks)) {
    const key = chunk.lastIndexOf(":mail:", index);
    if (key >= 0) chunk.write(":lost:", key);
  }
  return chunk;
};

test("a run fails if Redis has lost some of its output", async () => {
  const { port, queue } = await startRedis();
  const { runtime, root } = await setUp({}, { queue });
  await startWorker((await unreliable(port, () => false, misdelivering(/424242/g))).queue, root);
  const { error } = await runtime.run({ code: "console.log(424241 + 1)" });
  expect(error).toMatchObject({ code: "SANDBOX_CRASHED", message: expect.stringContaining("Redis lost") });
});

test("nobody waits for ever for a message that Redis has lost, and a slow answer is not taken for one", async () => {
  const { port, client } = await startRedis();
  const { queue } = await unreliable(port, () => false, misdelivering(/424242|cancel\b/g));
  await startWorker(queue, folder());
  const slow = Promise.withResolvers();
  const query = (isSlow) => (isSlow ? slow.promise : "424242");
  const runtime = await inMemory({}, { queue, ...offering({ ask: { action: "ask", input: z.boolean(), query } }) });
  const ask = (isSlow) => runtime.run({ code: `import { ask } from "safeworld:host"; return ask(${isSlow})` });
  const [resting, closed, ...others] = Array.from({ length: 4 }, () => runtime.interpreter());
  await Promise.all([resting, closed, ...others].map((cells) => cells.run({ code: "let n = 1" })));
  const patient = ask(true);
  const [lostCell, lostValue, lostAnswer] = await Promise.all([
    others[0].run({ code: "424242" }),
    others[1].run({ code: "String(424241 + 1)" }),
    ask(false),
    closed.close(),
  ]);
  const loss = (code) => ({ code, message: expect.stringContaining("Redis lost a message") });
  expect([lostCell.error, lostValue.error]).toEqual([loss("INTERPRETER_LOST"), loss("INTERPRETER_LOST")]);
  expect(lostAnswer.error).toEqual(loss("SANDBOX_CRASHED"));
  slow.resolve(2);
  expect([(await patient).value, (await resting.run({ code: "n" })).value]).toEqual([2, 1]);
  await expect.poll(() => client.keys("*:lock")).toHaveLength(1);
}, 30_000);

test("a run whose host seemed to have gone says so, and not that it was cancelled", async () => {
  const { port, queue } = await startRedis();
  const hide = (chunk) => Buffer.from(chunk.toString("latin1").replace(/:present:(?!workers)/g, ":missing:"), "latin1");
  const runtime = await inMemory({}, { queue: (await unreliable(port, () => false, hide)).queue });
  await startWorker(queue, folder());
  const { error } = await runtime.run({ code: "setTimeout(() => {}, 50_000)", limits: { timeoutMs: 60_000 } });
  expect(error).toMatchObject({ code: "SANDBOX_CRASHED", message: expect.stringContaining("no sign of the host") });
});
