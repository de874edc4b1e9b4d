// The review page in Chromium: how soon a large plan can be read and committed.
import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Browser } from "playwright-core";
import { launchChromium } from "../test/support/chromium.ts";
import { median, QUICK, timed } from "./measure.ts";
import { command, openRuntime, type Place, scratch, succeeded } from "./product.ts";

const SAMPLES = QUICK ? 3 : 7;

/** The plan changes `before` to `after` in each file. */
export const REVIEWS = {
  "5,000 edited files": (): Record<string, string> => {
    const text = (n: number): string => `export const name = "before";\n${`console.log(${n}, name);\n`.repeat(20)}`;
    return Object.fromEntries(Array.from({ length: 5000 }, (_, n) => [`part${n % 50}/${n}.js`, text(n)]));
  },
  "a line of 3 MB": (): Record<string, string> => {
    const half = "var a=1;".repeat(1.5 * 2 ** 17);
    return { "bundle.min.js": `${half}before();${half}` };
  },
};

const EDIT = `const fs = require("node:fs");
  for (const file of fs.globSync("**/*.js")) fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace("before", "after"));`;

/** Each sample has a new server and an empty browser cache. */
async function sample(browser: Browser, place: Place, steps: number): Promise<{ open: number; last: number }> {
  using server = spawn(process.execPath, command(place, "review", "--json"));
  const { url } = JSON.parse((await once(server.stdout, "data"))[0]);
  await using page = await browser.newPage();
  const shows = (...selectors: string[]): Promise<unknown> =>
    page.waitForFunction((all) => all.every((one) => document.querySelector(one)), selectors);
  const changedWord = (n: number): string => `[aria-label="Step ${n}"] ins .word`;
  const open = await timed(async () => {
    await page.goto(url, { waitUntil: "commit" });
    await shows(changedWord(1), ".to-commit:enabled");
  });
  const last = await timed(async () => {
    for (const key of ["t", "End", "Enter"]) await page.keyboard.press(key);
    await shows(changedWord(steps), `[aria-label="Step ${steps}"]:focus-within`);
  });
  return { open: open.ms, last: last.ms };
}

export async function pageMs(plan: keyof typeof REVIEWS): Promise<Record<string, number>> {
  const files = REVIEWS[plan]();
  const place = scratch(files);
  {
    await using runtime = await openRuntime(place);
    succeeded(await runtime.run({ code: EDIT, limits: { timeoutMs: 60_000 } }));
  }
  await using browser = await launchChromium();
  const samples = [];
  for (let n = 0; n < SAMPLES; n++) samples.push(await sample(browser, place, Object.keys(files).length));
  return { open: median(samples.map(({ open }) => open)), "last step": median(samples.map(({ last }) => last)) };
}
