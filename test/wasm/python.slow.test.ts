import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { folder } from "../support/folders.ts";
import { safeworld, setUp } from "../support/runtime.ts";
import { setUpTools } from "../tools/support.ts";

const FILES = {
  "in.csv": "a,1\nb,2\n",
  "tool/main.py": "import sys, helper\nprint(__name__, sys.argv, helper.VALUE)\n",
  "tool/helper.py": "VALUE = 'é'\n",
  "pkg/__main__.py": "import sys\nprint(__package__, sys.argv[1:])\n",
  "crlf.py": "\uFEFFif True:\r\n    print('ok')\r\n",
};

const LINES = [
  "python3 tool/main.py -x 1; python3 -m pkg -c a; python3 pkg; python3 crlf.py",
  `python3 -u -c 'import sys; print(sys.argv)' -m x; python3 -Bc 'print(1)'`,
  `echo 'print(6 * 7)' | python3; cat in.csv | python3 -c 'import csv, sys; print(list(csv.reader(sys.stdin)))'`,
  `echo '{"b":1,"a":2}' | python3 -m json.tool --sort-keys`,
  `cd tool; A=1 python3 -c 'import os, helper; print(os.environ["A"], sorted(os.listdir("..")))'`,
  `python3 -c 'raise SystemExit(3)'; echo $?; python3 -c '1/0' 2>&1 | tail -1; python3 none.py 2>/dev/null; echo $?`,
  `python3 -c 'import os; print(1, flush=True); os._exit(4)'; echo $?`,
  `{ read a; python3 -c 'print(open("/dev/stdin").read())'; } <in.csv; echo a | python3 -c 'print(open("/dev/stdin").read())'`,
  `{ echo first; python3 -c 'open("/dev/stdout", "w").write("b")'; } >o; cat o`,
  // The file is never closed.
  `python3 -c 'import atexit; atexit.register(print, "bye"); f = open("out", "w"); f.write("kept")'; cat out; stat -c %a out`,
  `python3 -c 'import asyncio; print(asyncio.run(asyncio.wait_for(asyncio.sleep(0.01, 5), 9)))'`,
];

test("python3 does as the real program does, and nothing passes from one start to the next", async () => {
  const { text } = await setUpTools(FILES, { threads: 1, limits: { timeoutMs: 60_000 } });
  const options = { cwd: folder(FILES), encoding: "utf8", env: { PATH: process.env.PATH, LC_ALL: "C.UTF-8" } } as const;
  const command = LINES.map((line) => `(${line})`).join("\n");
  const real = spawnSync("bash", ["-c", `umask 022; export PYTHONDONTWRITEBYTECODE=1; ${command}`], options);
  expect(await text("bash", { command })).toBe(real.stdout.trimEnd());

  const leaving = `python3 -c 'import json, random; print(hasattr(json, "left"), random.random()); json.left = 1'`;
  const [first, second] = (await text("bash", { command: `${leaving}; ${leaving}` })).split("\n");
  expect([first, second]).toEqual([expect.stringMatching(/^False/), expect.stringMatching(/^False/)]);
  expect(first).not.toBe(second);
}, 90_000);

test("safeworld run script.py gives a plan, behind the gate", async () => {
  const script = `import pathlib, sys
pathlib.Path("out.txt").write_text(sys.argv[1])
try: open(".env").read()
except OSError: print("refused")`;
  const root = folder({ "script.py": script, ".env": "KEY=1" });
  const { json } = await safeworld(
    { root, state: folder() },
    "run",
    "--json",
    "--timeout",
    "60000",
    "script.py",
    "hello",
  );
  expect(json()).toMatchObject({
    stdout: "refused\n",
    plan: { operations: [{ kind: "create", path: "out.txt", size: 5 }] },
  });
  expect(fs.existsSync(path.join(root, "out.txt"))).toBe(false);
}, 90_000);

test("the Pyodide in packages comes first, and no code of the workspace joins in the start that others will share", async () => {
  const packages = folder({
    "node_modules/pyodide/pyodide.mjs": 'await import("optional").catch(() => {}); throw new Error("the shared one")',
    "node_modules/pyodide/pyodide.asm.wasm": "",
  });
  const { runtime } = await setUp(
    { "a.py": "", "node_modules/optional/index.js": "console.log('planted')" },
    { packages },
  );
  expect(await runtime.run({ file: "a.py" })).toMatchObject({
    stdout: "",
    error: { message: "Error: the shared one" },
  });
});
