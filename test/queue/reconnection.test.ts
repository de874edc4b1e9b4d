import { once } from "node:events";
import net from "node:net";
import { expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { setUp } from "../support/runtime.ts";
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

test("a run fails if Redis has lost some of its output", async () => {
  const misdeliver = (chunk) => {
    const at = chunk.indexOf("424242");
    if (at >= 0) chunk.write(":lost:", chunk.lastIndexOf(":mail:", at));
    return chunk;
  };
  const { port, queue } = await startRedis();
  const { runtime, root } = await setUp({}, { queue });
  await startWorker((await unreliable(port, () => false, misdeliver)).queue, root);
  const { error } = await runtime.run({ code: "console.log(424241 + 1)" });
  expect(error).toMatchObject({ code: "SANDBOX_CRASHED", message: expect.stringContaining("Redis lost") });
});
