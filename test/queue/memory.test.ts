import { randomBytes } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { startWorker } from "../../src/index.ts";
import { inMemory, script } from "../workspace/support.ts";
import { startRedis } from "./servers.ts";

test("workspaces in memory share a queue, and a worker that has no mount", async () => {
  const { queue } = await startRedis();
  const worker = await startWorker({ queue });
  onTestFinished(() => worker.close());
  const tenant = async (n) => {
    const bytes = randomBytes(3_000_000);
    const runtime = await inMemory({ "in/data": bytes, "n.mjs": `export default ${n}` }, { queue });
    const { value, plan } = await script(
      runtime,
      `import n from "./n.mjs"; fs.writeFileSync("out", fs.readFileSync("in/data").reverse()); export default n`,
    );
    expect(value).toBe(n);
    expect((await runtime.commit(plan.id)).error).toBeNull();
    expect(Buffer.compare(await runtime.readFile("out"), bytes.toReversed())).toBe(0);
  };
  await Promise.all([1, 2, 3].map(tenant));
});
