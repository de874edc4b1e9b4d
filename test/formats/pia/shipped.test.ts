import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { packageFile } from "../../../src/util/package.ts";
import { snapshot } from "../../support/folders.ts";
import { setUp } from "../../support/runtime.ts";

test("the price list is verified, believed and on the workbench, and not on the disk", async () => {
  const { runtime, root, read } = await setUp();
  const tick = () => runtime.run({ file: packageFile("agents/price-list.pia") });
  const { actor, trace, memory, plan } = await tick();
  expect([actor, trace[0].verified, memory.at(-1)]).toEqual(["price-list", true, ["price-list", "is", "written"]]);
  expect([plan.operations, fs.readdirSync(root)]).toMatchObject([[{ kind: "create", path: "price-list.md" }], []]);
  expect(await tick()).toMatchObject({ value: 0, plan: { id: plan.id } });
  await runtime.commit(plan.id);
  expect(read("price-list.md")).toContain("| flat white | 3.60 |");
});

test("the archiver moves earlier months' entries whole, keeps this month's, and adds an index", async () => {
  const today = `${new Date().toISOString()} fresh\n`;
  const files = {
    "logs/app.log": `2020-01-05 café\r\n  at a trace\n[2020-02-01] second\n${today}`,
    "logs/journal.log": "2020-01-09 all of it",
    "logs/archive/2020-01-app.log": "2020-01-01 earlier\n",
  };
  const { runtime, root, read } = await setUp(files);
  const before = snapshot(root);
  const { value, plan } = await runtime.run({ file: packageFile("agents/log-archiver.pia") });
  expect([value, plan.operations.length, snapshot(root)]).toEqual([2, 6, before]);
  expect((await runtime.show(plan.id)).risks).not.toEqual([]);

  expect(await runtime.commit(plan.id, { under: ["logs"] })).toMatchObject({ ok: true, skipped: 0 });
  const archived = (name) => read(path.join("logs/archive", name));
  expect(archived("2020-01-app.log")).toBe("2020-01-01 earlier\n2020-01-05 café\r\n  at a trace\n");
  expect(archived("2020-01-journal.log")).toBe("2020-01-09 all of it\n");
  expect([read("logs/app.log"), read("logs/journal.log")]).toEqual([today, ""]);
  expect(archived("README.md")).toContain("2020-02-app.log");
});
