import fs from "node:fs";
import path from "node:path";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { launchChromium } from "../support/chromium.ts";
import { folder } from "../support/folders.ts";
import { startReview } from "../support/review.ts";
import { setUp } from "../support/runtime.ts";

let browser: Browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser?.close());

export const FILES = ["fs.read", "fs.write"].map((action) => ({ action, resource: "**", verdict: "allow" }));

/**
 * Runs `code`, and opens the page on its plan. The server has `served` as its policy, or else the run's. The test fails
 * if the page logs an error or calls anything else.
 */
export async function review(files, code, { served, ...options } = {}) {
  const made = await setUp(files, options);
  const propose = async (script) => {
    const { plan, error } = await made.runtime.run({ code: `import fs from "node:fs"; ${script}` });
    expect(error).toBeNull();
    return plan;
  };
  const plan = await propose(code);
  const policy = served ?? options.policy;
  const flags = policy ? ["--policy", path.join(folder({ "p.json": JSON.stringify(policy) }), "p.json")] : [];
  const url = await startReview(made, ...flags);
  const page = await browser.newPage();
  page.setDefaultTimeout(20_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => {
    if (message.type() === "error" && !message.text().includes("net::ERR_FAILED")) faults.push(message.text());
  });
  page.on("request", (request) => request.url().startsWith(new URL(url).origin) || faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  const ready = async () => {
    await page.locator(".steps").waitFor();
    await page.getByText("Checking the workspace").waitFor({ state: "hidden" });
  };
  await ready();
  const dialog = page.getByRole("dialog");
  const control = (name) => page.getByRole("button", { name, exact: true }).last();
  return {
    ...made,
    plan,
    propose,
    page,
    dialog,
    control,
    ready,
    write: (name, text) => fs.writeFileSync(path.join(made.root, name), text),
    step: (n) => page.getByRole("region", { name: `Step ${n}`, exact: true }),
    sees: (text, within = page) => within.getByText(text).first().waitFor(),
    press: (name) => control(name).click(),
    async type(...keys) {
      for (const key of keys) await page.keyboard.press(key);
    },
    async open({ id }) {
      await page.locator(`a[href="#${id}"]`).first().click();
      await page.locator("main").getByText(`${id} · by`).waitFor();
      await ready();
    },
    /** Holds back a call until the function that this gives is called. */
    async hold(call) {
      const { promise, resolve } = Promise.withResolvers();
      await page.route(`**/api/${call}`, (route) => promise.then(() => route.continue()));
      return resolve;
    },
  };
}
