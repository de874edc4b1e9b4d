import { once } from "node:events";
import tls from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { startWorker } from "../../src/index.ts";
import { freePort } from "../support/ports.ts";
import { setUp } from "../support/runtime.ts";
import { startRedis } from "./servers.ts";

test.each(["-@admin -@dangerous +info", "-@admin -@dangerous"])(
  "a user with %s can serve and use a queue",
  async (rules) => {
    const { client, port } = await startRedis();
    await client.acl("SETUSER", "app", "on", ">secret", "~safeworld:*", "+@all", ...rules.split(" "));
    const queue = `redis://app:secret@127.0.0.1:${port}`;
    const { runtime, root } = await setUp({}, { queue });
    await using _worker = await startWorker({ queue, root });
    expect((await runtime.doctor()).ok).toBe(true);
    expect((await runtime.run({ code: "export default 7" })).value).toBe(7);
  },
);

test("only a worker in the same database counts, and only until it closes", async () => {
  const { queue } = await startRedis();
  const [near, far] = [await setUp({}, { queue: `${queue}/1` }), await setUp({}, { queue: `${queue}/2` })];
  const worker = await startWorker({ queue: `${queue}/1`, root: near.root });
  expect([(await near.runtime.doctor()).ok, (await far.runtime.doctor()).ok]).toEqual([true, false]);
  await worker.close();
  expect((await near.runtime.doctor()).layers[0].detail).toContain("No worker serves");
});

test("a database that the server lacks is refused, and the first is not used in its place", async () => {
  const { queue, client } = await startRedis();
  const refusal = { code: "SANDBOX_UNAVAILABLE", message: expect.stringContaining("DB index is out of range") };
  const { runtime, root } = await setUp({}, { queue: `${queue}/99` });
  const running = runtime.run({ code: "1" });
  await expect(startWorker({ queue: `${queue}/99`, root })).rejects.toMatchObject(refusal);
  expect((await running).error).toMatchObject(refusal);
  expect(await client.keys("*")).toEqual([]);
});

test("a worker with no root refuses a run on a folder", async () => {
  const { queue } = await startRedis();
  const { runtime } = await setUp({}, { queue });
  await using _worker = await startWorker({ queue });
  expect((await runtime.run({ code: "1" })).error.message).toContain("has no root");
});

test("cluster mode is refused in plain words", async () => {
  const { queue } = await startRedis(undefined, ["--cluster-enabled", "yes", "--cluster-port", `${await freePort()}`]);
  const refusal = { code: "SANDBOX_UNAVAILABLE", message: expect.stringContaining("in cluster mode") };
  const { runtime, root } = await setUp({}, { queue });
  expect((await runtime.run({ code: "1" })).error).toMatchObject(refusal);
  expect((await runtime.doctor()).layers[0].detail).toEqual(refusal.message);
  await expect(startWorker({ queue, root })).rejects.toMatchObject(refusal);
});

test("TLS names the server that it wants", async () => {
  const asked = Promise.withResolvers();
  const server = tls.createServer({
    SNICallback(name, answer) {
      asked.resolve(name);
      answer(new Error("no certificate"));
    },
  });
  await once(server.listen(0, "localhost"), "listening");
  onTestFinished(() => void server.close());
  await setUp({}, { queue: `rediss://localhost:${server.address().port}` });
  expect(await asked.promise).toBe("localhost");
});
