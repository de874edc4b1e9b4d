import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { folder } from "../support/folders.ts";
import { setUpTools } from "../tools/support.ts";

const manifest = (fields) => JSON.stringify({ version: "1.0.0", ...fields });

const PROJECT = {
  "package.json": manifest({
    name: "app",
    workspaces: ["parts/*"],
    devDependencies: { greeter: "1" },
    scripts: {
      pretest: "echo before",
      test: "greet $npm_lifecycle_event $npm_package_name $npm_config_loglevel",
      posttest: "echo after",
      fail: "exit 3",
      postfail: "echo never",
    },
  }),
  "parts/one/package.json": manifest({ name: "one", scripts: { where: "pwd" } }),
  "node_modules/greeter/package.json": manifest({ name: "greeter", bin: { greet: "cli.js" } }),
  "node_modules/greeter/cli.js": "#!/usr/bin/env node\nconsole.log(process.argv.slice(2), require.main === module)",
  "upper.mjs": `import fs from "node:fs"; process.stdout.write(fs.readFileSync(0, "utf8").toUpperCase()); export default () => console.log("called")`,
  "typed.ts": "const n: number = 1; console.log(n, process.argv[1])",
  "first.cjs": "globalThis.first = 'loaded'",
  "vars.txt": "A=file\nB=file",
};

function install(root) {
  fs.chmodSync(path.join(root, "node_modules/greeter/cli.js"), 0o755);
  fs.mkdirSync(path.join(root, "node_modules/.bin"));
  fs.symlinkSync("../greeter/cli.js", path.join(root, "node_modules/.bin/greet"));
  return fs.realpathSync(root);
}

async function expectAsBash(commands) {
  const real = install(folder(PROJECT));
  const env = {
    PATH: `${path.dirname(process.execPath)}:${process.env.PATH}`,
    HOME: folder(),
    npm_config_update_notifier: "false",
  };
  const { root, text } = await setUpTools(PROJECT);
  install(root);
  for (const line of commands) {
    const command = `{ ${line}; } 2>&1; echo "status $?"`;
    const { stdout } = spawnSync("bash", ["-c", command], {
      cwd: real,
      env,
      encoding: "utf8",
      stdio: ["ignore", "pipe", "pipe"],
    });
    expect.soft((await text("bash", { command })).trim(), line).toBe(stdout.replaceAll(real, "/workspace").trim());
  }
}

test("No silent difference from bash: node", () =>
  expectAsBash([
    `node -p 'process.argv.slice(1).concat(path.sep)' é -x; node -e 'process.exitCode = 7'`,
    `echo 'console.log(await 1, import.meta.dirname)' | node --input-type=module`,
    "node --no-warnings typed.ts; node -c upper.mjs",
    `B=shell NODE_OPTIONS='-r ./first.cjs' node --env-file vars.txt -p 'first + process.env.A + process.env.B'`,
    `(sleep 0.02; node -p '"late"') | node upper.mjs | node upper.mjs | cat`,
    `for input in /dev/null <(echo a); do node -e 'process.stdin.pipe(process.stdout)' < $input; done`,
    `node upper.mjs < vars.txt > out; cat out; echo "$(node -e 'console.error(1); console.log(2)' 2>&1)"`,
    `printf 'a\\nb\\n' | while read -r line; do node -p "'$line'"; done`,
    `node -e 'setInterval(() => process.stdout.write("y\\n"))' 2>/dev/null | head -1`,
    `timeout 0.1 node -e 'for (;;);'`,
    `node -e 'setInterval(() => {}, 9)' & kill $!; wait $! 2>/dev/null`,
    `node -e 'fs.writeFileSync("done", "")' & until [ -e done ]; do :; done`,
    `cd parts; ../node_modules/.bin/greet a`,
  ]));

test("No silent difference from bash: npm and npx", () =>
  expectAsBash([
    `npm test --loglevel warn -- --flag 'a b'`,
    `cd parts; npm run fail`,
    `npm run -s where -w one; npm run absent --if-present`,
    `npx greet --yes`,
  ]));

test("npx finds a package's program without a link or a mode", async () => {
  const { text } = await setUpTools(PROJECT);
  expect(await text("bash", { command: "npx greet a; npx greeter@1 b" })).toBe("[ 'a' ] true\n[ 'b' ] true");
});

test("what cannot run is given its true cause", async () => {
  const { root, text } = await setUpTools({
    ...PROJECT,
    "node_modules/fast/package.json": manifest({ name: "fast", bin: "cli.js" }),
    "node_modules/fast/cli.js": `try { require("./binding.js") } catch (error) { console.error(error.message) }`,
    "node_modules/fast/binding.js": `try { require("./fast.node") } catch {} throw new Error("npm has a bug")`,
    "vague.js": `try { require("fast/binding.js") } catch { process.exit(1) }`,
    "node_modules/fast/fast.node": "\x7fELF\0",
  });
  fs.chmodSync(path.join(root, "node_modules/fast/fast.node"), 0o755);
  const causes = {
    "npx fast": /^Cannot load the native addon \S+fast\.node[^\n]*$/,
    "node_modules/fast/fast.node": /native program/,
    "node vague.js": /^node: Cannot load the native addon/,
    "npx absent 2>/dev/null": /absent is not installed/,
    "npx greeter@2": /greeter@2 is not installed.* 1\.0\.0/,
    "npm install": /npm install is not supported/,
    "npx absent > out": /could not have come out right/,
    "node --inspect": /--inspect is not an option/,
    "TZ=Pacific/Chatham node -p 'new Date().getHours()'": /TZ=Pacific\/Chatham cannot be set/,
    "LC_ALL=de_DE.UTF-8 node -p '1234.5.toLocaleString()'": /locale de_DE.UTF-8 cannot be set/,
    "echo '{' > package.json; npm test": /package\.json is not valid JSON/,
  };
  for (const [command, cause] of Object.entries(causes)) expect.soft(await text("bash", { command })).toMatch(cause);
});

test("a script that looks for a program's file, as the package which does, finds only those that can start", async () => {
  const { text } = await setUpTools({
    "look.js": `const fs = require("fs");
      const isProgram = (file) => { try { fs.accessSync(file, fs.constants.X_OK); return fs.statSync(file).isFile() } catch { return false } };
      console.log(["/usr/bin/node", "/bin/sh", "/usr/bin/git", "/usr/bin/cargo"].map(isProgram).join());`,
  });
  expect(await text("bash", { command: "node look.js" })).toBe("true,true,true,false");
});
