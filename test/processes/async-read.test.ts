import { expect, test } from "vitest";
import { setUp } from "../support/runtime.ts";

test("a process goes on while fs.read waits for its input", async () => {
  const { runtime } = await setUp({
    "child.js": `const show = (_, count, bytes) => console.log(bytes.toString("utf8", 0, count));
      for (const _ of [1, 2]) require("fs").read(0, Buffer.alloc(1), 0, 1, null, show);
      setTimeout(() => console.log("ready"), 1);`,
  });
  const code = `const child = require("child_process").spawn("node", ["child.js"]);
    child.stdout.once("data", () => child.stdin.end("ab")).pipe(process.stdout)`;
  expect(await runtime.run({ code })).toMatchObject({ error: null, stdout: "ready\na\nb\n" });
});
