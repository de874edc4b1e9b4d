import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createPool, createRuntime } from "../../src/index.ts";
import { folder } from "../support/folders.ts";
import { safeworld, setUp } from "../support/runtime.ts";

const FS = `import fs from "node:fs"; const attempt = (work) => { try { return work() } catch (error) { return error.code } };`;

const kit = () =>
  folder({
    "private.txt": "the kit's own",
    "node_modules/greet/package.json": `{ "type": "module", "exports": "./main.js" }`,
    "node_modules/greet/main.js": `import word from "word"; let calls = 0; export default () => word + ++calls`,
    "node_modules/word/index.js": `module.exports = "shared"`,
  });

test("a guest imports shared packages, after the workspace's own, and they find their own dependencies", async () => {
  const { runtime } = await setUp({ "node_modules/word/index.js": `module.exports = "own"` }, { packages: kit() });
  const { value, error } = await runtime.run({
    code: `${FS} import greet from "greet";
      export default [greet(), require("word"), fs.readdirSync("/node_modules"), fs.existsSync("/node_modules/../private.txt")]`,
  });
  expect([error, value]).toEqual([null, ["shared1", "own", ["greet", "word"], false]]);
});

test("tenants share a package's code and none of its state, and see it change", async () => {
  const packages = kit();
  const pool = await createPool({ threads: 1 });
  onTestFinished(() => pool.close());
  const valueFor = async (code, options = { packages }) => {
    await using runtime = await createRuntime({ pool, files: {}, ...options });
    const { value, error } = await runtime.run({ code });
    return error?.message ?? value;
  };
  const greeting = `import greet from "greet"; export default greet()`;
  await valueFor(`new (require("module"))("x")._compile("module.exports = 'forged'", "/node_modules/word/index.js")`);
  for (let tenant = 0; tenant < 3; tenant++) expect(await valueFor(greeting)).toBe("shared1");
  fs.writeFileSync(path.join(packages, "node_modules/word/index.js"), `module.exports = "newer"`);
  expect(await valueFor(greeting)).toBe("newer1");
  expect(await valueFor(greeting, {})).toMatch(/Cannot find package 'greet'/);
});

test("a mount can be read in every way and changed in none, and no plan depends on it", async () => {
  const data = folder({ "a.txt": "abcdef", "sub/b.txt": "b", ".env": "KEY=1" });
  const { runtime, read } = await setUp({}, { mounts: { "/mnt/data/": data } });
  const { value, plan } = await runtime.run({
    code: `${FS} process.chdir("/mnt/data"); fs.cpSync("sub", "/workspace/sub", { recursive: true });
      export default [
        fs.readdirSync(".", { recursive: true }), fs.statSync("a.txt").size, fs.readFileSync("a.txt", "utf8"),
        String(Buffer.concat(await fs.createReadStream("a.txt", { start: 2, end: 3 }).toArray())),
        [() => fs.writeFileSync("a.txt", ""), () => fs.writeFileSync("new", ""), () => fs.mkdirSync("new"), () => fs.rmSync("a.txt"),
         () => fs.renameSync("a.txt", "/workspace/a"), () => fs.chmodSync("a.txt", 0), () => fs.utimesSync("a.txt", 1, 1)].map(attempt),
        attempt(() => fs.readFileSync(".env")), attempt(() => fs.copyFileSync(".env", "/tmp/e")),
      ]`,
  });
  const listing = [".env", "a.txt", "sub", "sub/b.txt"];
  expect(value).toEqual([listing, 6, "abcdef", "cd", Array(7).fill("EROFS"), "EACCES", "EACCES"]);
  fs.rmSync(path.join(data, "sub"), { recursive: true });
  expect((await runtime.commit(plan.id)).error).toBe(null);
  expect(read("sub/b.txt")).toBe("b");
});

test("a link in a mount leads within it, or nowhere", async () => {
  const outer = folder({ "beside.txt": "beside", "data/sub/in.txt": "in" });
  const data = path.join(outer, "data");
  const links = {
    relative: "sub/in.txt",
    absolute: path.join(data, "sub/in.txt"),
    "sub/top": "..",
    up: "../beside.txt",
    out: path.join(outer, "beside.txt"),
    guest: "/workspace/mine.txt",
    winding: "sub/top/../workspace/mine.txt",
  };
  for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, path.join(data, name));
  const { runtime } = await setUp({ "mine.txt": "mine" }, { mounts: { "/data": data } });
  const { value } = await runtime.run({
    code: `${FS} export default (names) => [names.map((name) => attempt(() => fs.readFileSync("/data/" + name, "utf8"))), fs.readlinkSync("/data/out")]`,
    input: ["relative", "absolute", "up", "out", "guest", "winding"],
  });
  expect(value).toEqual([["in", "in", ...Array(4).fill("ENOENT")], "/outside/the/workspace"]);
});

test("a mount that cannot work, or that would get round the policy, is refused", async () => {
  const [data, outer] = [folder(), folder({ "ws/a": "", "state/a": "" })];
  const refusals = [
    [{ packages: data }, /holds node_modules/],
    [{ mounts: { data } }, /plain absolute path/],
    [{ mounts: { "/a/../b": data } }, /plain absolute path/],
    [{ mounts: { "/workspace/x": data } }, /overlaps \/workspace/],
    [{ mounts: { "/a": data, "/a/b": data } }, /overlaps \/a/],
    [{ mounts: { "/a": path.join(data, "none") } }, /not a folder/],
    [{ mounts: [data] }, /must be an object/],
    [{ mounts: { "/a": outer }, root: path.join(outer, "ws") }, /holds the workspace/],
    [{ mounts: { "/a": outer }, state: path.join(outer, "state") }, /holds the state folder/],
  ];
  for (const [options, message] of refusals) await expect(setUp({}, options)).rejects.toThrow(message);
});

test("the command takes --packages and --mount", async () => {
  const stdin = `${FS} import greet from "greet"; console.log(greet(), fs.readFileSync("/data/a", "utf8"))`;
  const mount = `/data=${folder({ a: "mounted" })}`;
  const place = { root: folder(), state: folder(), stdin };
  expect(await safeworld(place, "run -", "--packages", kit(), "--mount", mount)).toMatchObject({
    stdout: "shared1 mounted\n",
  });
});

test("a model is told of the mounts, and its tools read them", async () => {
  const { runtime } = await setUp({}, { packages: kit(), mounts: { "/data": folder({ a: "mounted" }) } });
  const { bash, read, run_code } = Object.fromEntries((await runtime.tools()).tools.map((tool) => [tool.name, tool]));
  expect(run_code.description).toMatch(/\/node_modules.*\/data/);
  for (const result of [await bash.call({ command: "cat /data/*" }), await read.call({ path: "/data/a" })]) {
    expect(result.text).toContain("mounted");
  }
});

test("a mount gives away no key: neither a tool's, known by the mounted folder, nor the host's own", async () => {
  const shared = folder({
    ".cache/huggingface/token": "key",
    "servers.json": `{ "mcpServers": {} }`,
    "policy.yaml": "http: { api.example.com: { headers: { X-Key: written-out } } }",
  });
  const { runtime } = await setUp({}, { mounts: { "/models": path.join(shared, ".cache/huggingface") } });
  const { value } = await runtime.run({ code: `${FS} export default attempt(() => fs.readFileSync("/models/token"))` });
  expect(value).toBe("EACCES");
  const mounts = { "/data": shared };
  await expect(setUp({}, { mounts, servers: `${shared}/servers.json` })).rejects.toThrow("holds the servers file");
  await expect(setUp({}, { mounts, policy: `${shared}/policy.yaml` })).rejects.toThrow("holds the policy");
});
