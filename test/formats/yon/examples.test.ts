import fs from "node:fs";
import path from "node:path";
import { expect, test, vi } from "vitest";
import { folder } from "../../support/folders.ts";
import { safeworld, setUp } from "../../support/runtime.ts";
import { operations } from "./support.ts";

function examples() {
  const root = folder();
  fs.cpSync(path.resolve(import.meta.dirname, "../../../examples/workflows"), root, { recursive: true });
  return { root, state: folder() };
}

test("the command line checks and runs the examples, and refuses what nobody approves", async () => {
  const where = examples();
  const command = (words) => safeworld(where, `${words} --policy policy.yon --json`);
  const checked = await command("check large-orders.yon archive.yon policy.yon");
  expect([checked.status, checked.json().findings]).toEqual([0, []]);

  const orders = await command("run large-orders.yon --input minimum=1000 --commit");
  expect(orders.json().value).toEqual({ notices: ["Order 1001 from Acme Tools comes to 1250.00."] });
  expect(fs.readFileSync(path.join(where.root, "reports/large-orders.json"), "utf8")).toContain("Acme");

  const archive = await command("run archive.yon");
  expect([archive.status, archive.json().error.code, archive.json().plan]).toEqual([1, "E003", null]);
});

test("the archive example asks once, about the deletion", async () => {
  const where = examples();
  const approve = vi.fn(() => true);
  const { runtime } = await setUp({}, { ...where, policy: path.join(where.root, "policy.yon"), approve });
  const result = await runtime.run({ file: "archive.yon" });
  expect(operations(result)).toContain("create archive/orders.sha256");
  expect(await runtime.commit(result.plan.id)).toMatchObject({ ok: true });
  expect(approve.mock.calls).toMatchObject([[{ resource: "data/orders.csv", reason: "This deletes an original." }]]);
});
