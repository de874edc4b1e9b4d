import { expect, test } from "vitest";
import { setUp } from "../support/runtime.ts";

test.each([
  [
    "trap 'rm a' EXIT",
    "SIGTERM",
    "safeworld: SIGTERM ended a shell, whose traps cannot run. Clean up in its caller.\n",
  ],
  ["trap 'rm a' INT", "SIGINT", "safeworld: SIGINT ended a shell, whose traps cannot run. Clean up in its caller.\n"],
  ["trap 'rm a' EXIT", "SIGKILL", ""],
  ["trap 'rm a' ERR", "SIGTERM", ""],
])("after `%s`, %s skips no trap in silence", async (line, signal, stderr) => {
  const { runtime } = await setUp();
  const code = `const shell = require("node:child_process").spawn("bash", ["-c", "${line}; echo ready; read line"]);
    shell.stdout.once("data", () => shell.kill("${signal}"));
    shell.on("close", (code, signal) => console.log(signal));`;
  expect(await runtime.run({ code })).toMatchObject({ stdout: `${signal}\n`, stderr });
});
