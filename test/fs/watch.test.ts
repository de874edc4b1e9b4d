import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { setUp } from "../support/runtime.ts";

const SCRIPTS = [
  `const seen = [], watcher = fs.watch("d", (...event) => seen.push(event.join(" ")) && event[1] === "last" && watcher.close());
  watcher.on("close", () => console.log(seen));
  fs.writeFileSync("d/new", "a"); fs.mkdirSync("d/sub"); fs.writeFileSync("d/sub/deep", "a"); fs.writeFileSync("outside", "a");
  fs.appendFileSync("d/old", "a"); fs.renameSync("d/new", "d/moved"); fs.unlinkSync("d/old"); fs.mkdirSync("d/last");`,
  `const fd = fs.openSync("d/old", "a"), watcher = fs.watch("d/old", (...event) => console.log(event, watcher.close()));
  fs.writeSync(fd, "a");`,
  `setTimeout(() => fs.mkdirSync("d/new"), 20);
  (async () => { for await (const event of fs.promises.watch("d")) return console.log(event.eventType, event.filename); })();`,
  `fs.watchFile("d/new", { interval: 5 }, (now, before) => {
    console.log(now.size, before.size);
    if (now.size > 0) fs.unwatchFile("d/new"); else fs.renameSync("d/old", "d/new");
  });`,
  `try { fs.watch("missing"); } catch (error) { console.log(error.code, error.syscall, error.path); }`,
];

test("a script that watches files is told of its own changes, as in Node", async () => {
  for (const script of SCRIPTS) {
    const { runtime, root } = await setUp({ "d/old": "text" });
    const code = `const fs = require("fs"); ${script}`;
    const { stdout, error } = await runtime.run({ code });
    const expected = execFileSync(process.execPath, ["-e", code], {
      cwd: root,
      env: {},
      encoding: "utf8",
      timeout: 20_000,
    });
    expect.soft(error?.message ?? stdout, script).toBe(expected);
  }
});
