import { expect, test } from "vitest";
import { snapshot } from "../support/folders.ts";
import { FILES, review } from "./support.ts";

const LINES = Array.from({ length: 30 }, (_, n) => `line ${n}\n`).join("");
const edit = (...numbers) =>
  `fs.writeFileSync("a", fs.readFileSync("a", "utf8")${numbers.map((n) => `.replace("line ${n}\\n", "new ${n}\\n")`).join("")});`;
const MANY = `for (let n = 100; n < 400; n++) {
  fs.mkdirSync("d" + String(n)[0], { recursive: true });
  fs.writeFileSync("d" + String(n)[0] + "/" + n, "file " + n + "\\n");
}`;

test("a person reads a plan, rejects a step, commits and undoes, by keyboard alone", async () => {
  const { page, root, read, sees, type, ready } = await review(
    { "a.txt": "one\ntwo\nthree\n", "precious.txt": "mine" },
    `fs.writeFileSync("a.txt", "one\\n2\\nthree\\n"); fs.rmSync("precious.txt")`,
  );
  const before = snapshot(root);
  expect(await page.locator(".risks li").first().textContent()).toMatch(/high.*precious\.txt/);
  await type("j", "j", "x");
  await page.keyboard.type("I need it");
  await type("Enter");
  await sees("The rest is this new plan");
  await ready();

  await type("c", "Tab", "Enter");
  await sees("Committed 1 operation");
  expect([read("a.txt"), read("precious.txt")]).toEqual(["one\n2\nthree\n", "mine"]);
  await type("u", "Tab", "Enter");
  await sees("Undid 1 operation");
  expect(snapshot(root)).toEqual(before);

  await page.getByRole("link", { name: "Audit trail" }).press("Enter");
  await sees(/A person rejected the change to precious.txt in plan \w+: I need it/);
  expect(await page.locator(".audit .badge").allTextContents()).toEqual(["undo", "commit", "rejection", "run"]);
  expect(await page.locator("main").textContent()).not.toContain("emergency");
});

test.each([
  [true, "1 step"],
  [false, "2 steps"],
])("a rejection shows its safeguards first, however slowly they come (kept: %s)", async (isKept, left) => {
  const { page, sees, press, hold, type, dialog } = await review(
    { log: "text" },
    `fs.writeFileSync("archive", btoa(fs.readFileSync("log", "utf8"))); fs.truncateSync("log"); fs.mkdirSync("out")`,
  );
  const release = await hold("dependents");
  await press("Reject step 1");
  await type("n", "Enter");
  release();
  await sees("overwrite log", dialog);
  await dialog.getByRole("checkbox").setChecked(isKept);
  await press("Reject");
  await sees("The rest is this new plan");
  await page.getByRole("heading", { name: left }).waitFor();
});

test("many steps are rejected at once, and the reviewer's place is kept", async () => {
  const { page, runtime, sees, type, step } = await review({}, MANY);
  await type("t", "End", "ArrowUp", "Space", "Home", "ArrowLeft", "Space");
  await sees("Reject selected: 102 steps");
  await type("ArrowDown", "ArrowRight", ...Array(50).fill("ArrowDown"), "Enter");
  await sees("file 249");
  await step(152).getByRole("checkbox").click();
  await step(154)
    .getByRole("checkbox")
    .click({ modifiers: ["Shift"] });
  await type("j");
  const reading = page.locator(".step:focus-within");
  await sees("file 252", reading);
  const { y } = await reading.boundingBox();

  await type("x", "n", "Enter");
  await sees("Rejected 105 steps");
  await sees("file 252", reading);
  await page.locator(".step:has(+ :focus-within) ins").waitFor();
  expect((await reading.boundingBox()).y).toBeCloseTo(y, -1);
  const paths = (await runtime.show()).operations.map(({ path }) => path);
  expect(paths).toHaveLength(198);
  expect(paths.filter((path) => /^d1|249|250|251|398/.test(path))).toEqual([]);

  await page.getByRole("link", { name: "All plans" }).click();
  await page.getByRole("link", { name: "See its whole audit trail" }).click();
  await sees("rejected the change to d2/250");
});

test("a rejected hunk is left out of the commit, and the rest of its file goes in", async () => {
  const { page, read, press, sees, type } = await review({ a: LINES }, edit(2, 25));
  await press("Reject hunk 1.2");
  await type("n", "Enter");
  await sees("Rejected hunk 1.2");
  await sees("new 2");
  expect(await page.locator("ins").allTextContents()).toEqual(["new 2"]);
  await press("Commit");
  await press("Commit");
  await sees("Committed");
  expect(read("a")).toBe(LINES.replace("line 2\n", "new 2\n"));
});

test("a rebase names its conflicts, and merges what is left", async () => {
  const { read, write, press, sees, step, type } = await review({ a: LINES }, edit(2, 25));
  const mine = LINES.replace("line 25", "mine");
  write("a", mine);
  await press("Rebase");
  await sees("conflict", step(1));
  await press("Reject hunk 1.2");
  await type("n", "Enter");
  await sees("Rejected hunk 1.2");
  await press("Rebase");
  await sees("Merged the edits to a");
  await press("Commit");
  await press("Commit");
  await sees("Committed");
  expect(read("a")).toBe(mine.replace("line 2\n", "new 2\n"));
});

test("the policy's commands are checks, which see the plan", async () => {
  const policy = { rules: FILES, commands: { good: "grep new a", bad: "echo '<b>why</b>'; exit 3", slow: "sleep 60" } };
  const { page, read, press, sees } = await review({ a: LINES }, edit(2), { policy });
  const check = (n) => page.locator(".checks li").nth(n);
  await press("Run good");
  await sees("passed", check(0));
  await press("Run bad");
  await sees("<b>why</b>", check(1).locator(".output"));
  expect(await check(1).getByRole("status").textContent()).toBe("failed");
  await press("Run slow");
  await press("Stop slow");
  await sees("It was stopped", check(2));
  expect(read("a")).toBe(LINES);
});

test("history reaches every plan, with who decided what and why", async () => {
  const { page, runtime, plan, propose, sees } = await review({}, `fs.writeFileSync("oldest", "")`);
  await runtime.reject(plan.id, 1, { actor: "person", because: "not wanted" });
  for (let n = 0; n < 60; n++) await runtime.discard((await propose(`fs.writeFileSync("a", "${n}")`)).id);
  const scrollTo = (text) =>
    expect.poll(() => page.keyboard.press("End").then(() => page.getByText(text).count()), { timeout: 20_000 }).toBe(1);
  for (const [name, entries] of [
    ["Audit trail", 122],
    ["All plans", 61],
  ]) {
    await page.getByRole("link", { name }).click();
    await page.getByRole("heading", { name }).waitFor();
    await scrollTo(`A person rejected the change to oldest in plan ${plan.id}: not wanted`);
    expect(await page.locator(".entry").count()).toBe(entries);
  }
  await page.locator(".entry a").last().click();
  await sees("create oldest");
  await sees("not wanted");
});
