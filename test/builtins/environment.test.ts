import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { sandboxProcesses } from "../support/processes.ts";
import { setUp } from "../support/runtime.ts";

const underNode = (code, env) => execFileSync(process.execPath, ["-e", code], { env, encoding: "utf8" });

test("TZ and the locale variables hold for their run, and for no other", async () => {
  const { runtime } = await setUp();
  const code = `const date = new Date(2024, 6, 1);
    console.log(date.toISOString(), String(date), date.toLocaleString(), (1234.5).toLocaleString(), navigator.language,
      ["z", "ä"].sort((a, b) => a.localeCompare(b)).join(), Intl.DateTimeFormat().resolvedOptions().timeZone)`;
  const environments = [
    { TZ: "Europe/Berlin" },
    { TZ: "Europe/Berlin", LANG: "de_DE.UTF-8" },
    { TZ: "Asia/Kolkata", LANG: "de_DE", LC_ALL: "sv_SE" },
    { TZ: "Europe/Berlin", LANG: "C.UTF-8", LC_TIME: "fr_FR" },
    process.env.TZ === undefined ? {} : { TZ: process.env.TZ },
  ];
  const results = await Promise.all(environments.map((env) => runtime.run({ code, env })));
  expect(results.map(({ stdout }) => stdout)).toEqual(environments.map((env) => underNode(code, env)));
});

test("an English locale needs no other process, and many zones leave few", async () => {
  const { runtime, root } = await setUp();
  await runtime.run({ code: "1", env: { LANG: "en_US.UTF-8" } });
  expect(sandboxProcesses(root)).toHaveLength(1);
  for (const hours of [1, 2, 3, 4, 5, 6]) await runtime.run({ code: "1", env: { TZ: `Etc/GMT+${hours}` } });
  await expect.poll(() => sandboxProcesses(root).length).toBeLessThanOrEqual(5);
});
