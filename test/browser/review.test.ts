import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { snapshot } from "../support/folders.ts";
import { startReview } from "../support/review.ts";
import { setUp } from "../support/runtime.ts";

let browser: Browser;
beforeAll(async () => {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
});
afterAll(() => browser?.close());

/** Runs `code`, and opens the page on its plan. The test fails if the page logs an error or calls anything else. */
async function review(files, code, options) {
  const made = await setUp(files, options);
  const { plan, error } = await made.runtime.run({ code: `import fs from "node:fs"; ${code}` });
  expect(error).toBeNull();
  const url = await startReview(made);
  const page = await browser.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(new URL(url).origin) || faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  await page.locator(".operations").waitFor();
  const sees = (text) => page.getByText(text).first().waitFor();
  const press = (name) => page.getByRole("button", { name, exact: true }).last().click();
  return { ...made, plan, page, sees, press };
}

test("a person reads a plan, rejects a step, commits and undoes, by keyboard alone", async () => {
  const { page, root, read, sees } = await review(
    { "a.txt": "one\ntwo\nthree\n", "precious.txt": "mine" },
    `fs.writeFileSync("a.txt", "one\\n2\\nthree\\n"); fs.rmSync("precious.txt")`,
  );
  const before = snapshot(root);
  const type = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await page.locator(".diff").waitFor();
  expect(await page.locator(".diff tr:has(del) td").allTextContents()).toEqual(["2", "two", "2", "2"]);
  expect(await page.locator(".risks li").first().textContent()).toMatch(/high.*precious\.txt/);

  const steps = await page.locator("summary").allTextContents();
  await type(...Array(steps.findIndex((step) => step.includes("precious")) + 1).fill("j"), "x");
  await page.keyboard.type("I need it");
  await type("Enter");
  await sees("The rest is this new plan");
  await sees("1 step");

  await type("c", "Tab", "Enter");
  await sees("Committed 1 operation");
  expect([read("a.txt"), read("precious.txt")]).toEqual(["one\n2\nthree\n", "mine"]);

  await page.getByRole("button", { name: "Undo" }).waitFor();
  await type("u", "Tab", "Enter");
  await sees("Undid 1 operation");
  expect(snapshot(root)).toEqual(before);

  await page.getByRole("link", { name: "Audit trail" }).press("Enter");
  await sees("I need it");
  expect(await page.locator(".audit .badge").allTextContents()).toEqual(["undo", "commit", "rejection", "run"]);
});

test.each([
  [true, "1 step"],
  [false, "2 steps"],
])("a rejection shows its safeguards first (kept: %s)", async (isKept, left) => {
  const { page, sees, press } = await review(
    { log: "text" },
    `fs.writeFileSync("archive", btoa(fs.readFileSync("log", "utf8"))); fs.truncateSync("log"); fs.mkdirSync("out")`,
  );
  await press("Reject step 1");
  await page.getByRole("dialog").getByText("overwrite log").waitFor();
  await page.getByRole("checkbox").setChecked(isKept);
  await page.getByLabel("Reason").fill("no");
  await press("Reject");
  await sees("The rest is this new plan");
  await page.getByText(left, { exact: true }).waitFor();
});

test("guest text is shown as text", async () => {
  const { page } = await review(
    {},
    `fs.writeFileSync("<img src=x onerror=alert(1)>\\u202egnp.js", "</td></script><script>alert(1)</script>\\x1b[2J")`,
  );
  expect(await page.locator(".diff ins").textContent()).toBe("</td></script><script>alert(1)</script>\\x1b[2J");
  expect(await page.locator("summary").textContent()).toMatch(/<img src=x onerror=alert\(1\)>\\u\{?202e/);
  expect(await page.locator("body img, body script").count()).toBe(0);
});

test("a changed input can be accepted, and a changed target cannot", async () => {
  const { page, root, read, sees, press } = await review(
    { source: "1", target: "0" },
    `fs.writeFileSync("target", fs.readFileSync("source") + "!")`,
  );
  fs.writeFileSync(path.join(root, "target"), "edited");
  await page.reload();
  await sees("Stale.");
  expect(await page.getByRole("button", { name: "Commit" }).isDisabled()).toBe(true);

  fs.writeFileSync(path.join(root, "target"), "0");
  fs.writeFileSync(path.join(root, "source"), "2");
  await page.reload();
  await press("Commit");
  await sees("You are accepting");
  await press("Commit");
  await sees("Committed");
  expect(read("target")).toBe("1!");
});

test("a prompt is put to the person at the commit", async () => {
  const policy = { rules: [{ action: "fs.write", resource: "**", verdict: "prompt" }] };
  const { runtime, root, sees, press } = await review({}, `fs.writeFileSync("a", "")`, { policy });
  await press("Commit");
  await press("Cancel");
  expect(fs.readdirSync(root)).toEqual([]);
  await press("Commit");
  await press("Approve and commit");
  await sees("Committed");
  expect(await runtime.log({ kind: "prompt" })).toMatchObject([{ outcome: "approved" }]);
});

test("a new plan is listed, but does not take the place of the one being read", async () => {
  const { page, runtime, plan, sees, press } = await review({}, `fs.writeFileSync("first", "")`);
  await runtime.run({ code: `require("fs").writeFileSync("second", "")` });
  await sees("Waiting (2)");
  expect(await page.locator("summary").textContent()).toContain("first");
  await press("Discard");
  await press("Discard");
  await sees("Waiting (1)");
  expect((await runtime.show(plan.id)).status).toBe("discarded");
});

test("a plan of 10,000 operations makes a small page, on which any step can be found", async () => {
  const { page, sees, press } = await review(
    {},
    `for (let n = 0; n < 10000; n++) fs.writeFileSync("file-" + n + ".txt", "line " + n)`,
  );
  await sees("1–50 of 10,000 steps");
  await press("Next");
  await sees("51–100 of 10,000 steps");
  expect(await page.locator("*").count()).toBeLessThan(1000);
  await page.getByLabel("Filter steps").fill("file-9876.");
  await sees("line 9876");
});
