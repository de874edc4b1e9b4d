import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { codeBlocks } from "../support/examples.ts";
import { folder } from "../support/folders.ts";
import { calls, mockModel } from "../support/model.ts";
import { setVariables } from "../support/variables.ts";
import { inMemory, refusal, text } from "./support.ts";

test("a script in memory imports its neighbours and its packages, and a script of the host's runs there too", async () => {
  const runtime = await inMemory({
    "src/main.ts": `import kit from "kit"; import { n } from "./n.ts"; export default kit(n as number)`,
    "src/n.ts": "export const n = 21",
    "node_modules/kit/index.js": "module.exports = (n) => n * 2",
  });
  expect((await runtime.run({ file: "src/main.ts" })).value).toBe(42);
  const own = path.join(folder({ "own.mjs": `import fs from "fs"; export default fs.readdirSync(".")` }), "own.mjs");
  expect((await runtime.run({ file: own })).value).toEqual(["node_modules", "src"]);

  runtime.volume.symlinkSync(own, "/link.mjs");
  await expect(runtime.run({ file: "link.mjs" })).rejects.toMatchObject({ code: "NOT_FOUND" });
  await expect(runtime.run({ file: `..${own}` })).rejects.toMatchObject(refusal("BAD_USAGE", "outside the workspace"));
});

test("the tools work on a workspace in memory", async () => {
  const runtime = await inMemory({ "notes/a.txt": "one\ntwo\n" });
  const { tools, plan } = await runtime.tools();
  const call = async (name, input) => (await tools.find((tool) => tool.name === name).call(input)).text;
  await call("edit", { path: "notes/a.txt", oldText: "two", newText: "three" });
  expect(await call("grep", { pattern: "thr" })).toContain("notes/a.txt");
  expect(await call("bash", { command: "wc -l < notes/a.txt | tee count" })).toBe("2");
  expect((await runtime.commit(plan().id)).error).toBeNull();
  expect(runtime.volume.toJSON()).toEqual({ "/notes/a.txt": "one\nthree\n", "/count": "2\n" });
});

test("a workflow and a loop of .pia agents are read from memory, and work on it", async () => {
  const runtime = await inMemory(
    {
      "orders.yon": fs.readFileSync("examples/workflows/large-orders.yon"),
      "data/orders.csv": "id,customer,total\n1,Ann,500\n",
      "bots/restocker.pia": codeBlocks("docs/pia.md", "yaml")[0],
      "bots/restocker.ts": codeBlocks("docs/pia.md", "ts")[0],
    },
    { policy: { rules: [{ action: "fs.*", resource: "**", verdict: "allow" }] } },
  );
  expect((await runtime.check("orders.yon", "bots/restocker.pia")).ok).toBe(true);
  const { plan, error } = await runtime.run({ file: "orders.yon" });
  expect(error).toBeNull();
  expect(await text(runtime, "reports/large-orders.json", plan.id)).toContain("Order 1 from Ann");

  const loop = await runtime.loop("bots");
  await loop.runUntilQuiet();
  const [{ actor, plan: drafted }] = loop.agents();
  expect([actor, await text(runtime, "order.txt", drafted)]).toEqual([
    "project:restocker",
    "Stock is low. Send more.\n",
  ]);
});

test("a Markdown agent and its skills are found in memory, as the project's own", async () => {
  setVariables({ HOME: folder() });
  const { requests } = await mockModel(
    calls(["read", { path: "/skills/style/more/rules.txt" }], ["write", { path: "out.txt", content: "done" }]),
    "Finished.",
  );
  const runtime = await inMemory({
    ".claude/agents/team/writer.md":
      "---\nname: writer\ndescription: Writes\ntools: read, write\nskills: style\n---\nWrite.",
    ".agents/skills/style/SKILL.md": "---\nname: style\ndescription: Style\n---\nSee more/rules.txt.",
    ".agents/skills/style/more/rules.txt": "Be brief.",
  });
  const { agents } = await runtime.agents({ scope: "project" });
  expect(agents.find(({ name }) => name === "writer").source).toBe("project");
  const { plan, error } = await runtime.run({ agent: "writer", scope: "project", task: "Go", model: "openai/any" });
  expect(error).toBeNull();
  expect(JSON.stringify(requests.at(-1).messages)).toContain("Be brief.");
  expect(await text(runtime, "out.txt", plan.id)).toBe("done");
});
