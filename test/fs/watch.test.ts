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

// Node may join or repeat a `change`, so each script prints its events as a set. It ends when `d/last` appears.
const WATCH = `const fs = require("fs"), { exec, execSync, spawn } = require("child_process");
  function watch(options, onEnd) {
    const seen = new Set(), alive = setInterval(() => {}, 1000);
    const watcher = fs.watch("d", options, (type, name) => {
      seen.add(options.recursive ? name : type + " " + name);
      if (name === "last") setTimeout(() => console.log([...seen].sort(), watcher.close(), clearInterval(alive), onEnd?.()), 1);
    });
  }`;
const WITH_CHILDREN = [
  `watch({}); execSync("echo a > d/new; echo b >> d/old; echo c > d/sub/deep; echo d > outside; mkdir d/last");`,
  `watch({}); execSync("mv d/old d/moved"); exec("rm d/sub/deep; rmdir d/sub; mkdir d/last");`,
  `watch({ recursive: true }); exec("echo more >> d/sub/deep; mkdir d/last");`,
  `const child = spawn("sh", ["-c", "read line; printf TEXT > d/old; mkdir d/last; read line"]);
  watch({}, () => void child.stdin.end()); child.stdin.write("\\n");`,
  `const child = spawn(process.execPath, ["-e", ${JSON.stringify(`${WATCH} watch({}); console.error("ready")`)}]);
  child.stdout.pipe(process.stdout); child.stderr.once("data", () => { fs.unlinkSync("d/old"); fs.mkdirSync("d/last"); });`,
];

test.each(WITH_CHILDREN)("a watcher is told of another process's changes, as in Node: %#", async (script) => {
  const { runtime, root } = await setUp({ "d/old": "text", "d/sub/deep": "text" });
  const code = `${WATCH} ${script}`;
  const { stdout, error } = await runtime.run({ code });
  const options = { cwd: root, env: { PATH: process.env.PATH }, encoding: "utf8", timeout: 20_000 } as const;
  expect(error?.message ?? stdout).toBe(execFileSync(process.execPath, ["-e", code], options));
});

test("each change has its events once, and a child's come before its exit", async () => {
  const { runtime } = await setUp({ "d/old": "text" });
  const code = `const fs = require("fs"), { exec, execSync } = require("child_process"), seen = [];
    fs.watch("d", (...event) => seen.push(event.join(" ")));
    execSync("true");
    fs.appendFileSync("d/old", "more");
    await new Promise((resolve) => exec("mkdir d/new").on("exit", resolve));
    return seen;`;
  expect(await runtime.run({ code })).toMatchObject({ error: null, value: ["change old", "rename new"] });
});
