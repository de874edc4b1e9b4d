import { execFile, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { describe, expect, test, vi } from "vitest";
import { folder, programFolder } from "../support/folders.ts";
import { bubblewrapWorks, hasAddon, sandboxProcesses } from "../support/processes.ts";
import { setUp } from "../support/runtime.ts";
import { setVariables } from "../support/variables.ts";

const LIBRARY = path.resolve("dist/index.js");

function host(root, bubblewrap, body) {
  const options = JSON.stringify({ root, state: folder(), bubblewrap });
  const code = `const { createRuntime } = await import(${JSON.stringify(LIBRARY)}); const runtime = await createRuntime(${options}); ${body}`;
  return ["--input-type=module", "-e", code];
}

const withPath = (programs) => setVariables({ PATH: programFolder(programs) });

describe.each(["auto", "off"])("with bubblewrap %s", (bubblewrap) => {
  test("the sandbox process has no environment and dumps no core, and the host has no addon", async () => {
    const { runtime, root } = await setUp({}, { bubblewrap });
    const { ok, layers } = await runtime.doctor();
    const [pid] = sandboxProcesses(root);
    expect(fs.readFileSync(`/proc/${pid}/environ`, "utf8")).toBe("");
    expect(fs.readFileSync(`/proc/${pid}/limits`, "utf8")).toMatch(/Max core file size\s+0\s+0/);
    expect([hasAddon(pid), hasAddon(process.pid)]).toEqual([true, false]);
    expect(ok).toBe(true);
    const off = layers.filter(({ on }) => !on).map(({ name }) => name);
    expect(off).toEqual(bubblewrap === "auto" && bubblewrapWorks ? [] : ["seccomp", "bubblewrap"]);
  });

  test("close() ends a run that spins, and its process", async () => {
    const { runtime, root } = await setUp({}, { bubblewrap });
    await runtime.run({ code: "1" });
    const run = runtime.run({ code: "for(;;);", limits: { timeoutMs: 600_000 } });
    await runtime.run({ code: "1" });
    await runtime.close();
    expect((await run).error.code).toBe("ABORTED");
    await vi.waitFor(() => expect(sandboxProcesses(root)).toEqual([]), 10_000);
    await expect(runtime.run({ code: "1" })).rejects.toMatchObject({ code: "BAD_USAGE" });
  });

  test("an idle runtime does not keep its process alive", async () => {
    const root = folder();
    const body = `console.log((await runtime.run({ code: "await new Promise(r => setTimeout(r, 50)); export default 7" })).value)`;
    expect(await promisify(execFile)(process.execPath, host(root, bubblewrap, body))).toEqual({
      stdout: "7\n",
      stderr: "",
    });
    await vi.waitFor(() => expect(sandboxProcesses(root)).toEqual([]), 10_000);
  });

  test("a killed host leaves no orphan", async () => {
    const root = folder();
    const body = `runtime.run({ code: "for(;;);", limits: { timeoutMs: 600000 } }); await runtime.run({ code: "1" }); console.log()`;
    const child = spawn(process.execPath, host(root, bubblewrap, body));
    await once(child.stdout, "data");
    expect(sandboxProcesses(root)).toHaveLength(1);
    child.kill("SIGKILL");
    await vi.waitFor(() => expect(sandboxProcesses(root)).toEqual([]), 10_000);
  });
});

test.runIf(bubblewrapWorks)(
  "under bubblewrap the process has no network, and sees only what it needs, read-only",
  async () => {
    const { runtime, root, state } = await setUp({ "a.txt": "a" }, { bubblewrap: "required" });
    expect((await runtime.run({ code: `export default require("fs").readFileSync("a.txt", "utf8")` })).value).toBe("a");
    const proc = `/proc/${sandboxProcesses(root)[0]}`;
    expect(
      fs
        .readFileSync(`${proc}/net/dev`, "utf8")
        .match(/^\s*\S+:/gm)
        .map((name) => name.trim()),
    ).toEqual(["lo:"]);
    expect(fs.readlinkSync(`${proc}/ns/net`)).not.toBe(fs.readlinkSync("/proc/self/ns/net"));
    expect([root, state, "/etc/passwd", "/bin/sh"].map((file) => fs.existsSync(`${proc}/root${file}`))).toEqual([
      true,
      false,
      false,
      false,
    ]);
    const mounts = fs
      .readFileSync(`${proc}/mounts`, "utf8")
      .trim()
      .split("\n")
      .map((line) => line.split(" "));
    expect(mounts.filter(([, , , flags]) => !flags.startsWith("ro")).map(([, at]) => at)).toEqual([]);
  },
);

test("a bubblewrap that does not work is left out, unless it is required", async () => {
  withPath({ bwrap: "#!/bin/sh\necho 'no namespaces here' >&2; exit 1" });
  const { runtime } = await setUp();
  const runs = await Promise.all([1, 2].map((n) => runtime.run({ code: `export default ${n}` })));
  expect(runs.map(({ value }) => value)).toEqual([1, 2]);
  expect((await runtime.doctor()).layers.at(-1)).toMatchObject({
    on: false,
    detail: expect.stringContaining("no namespaces"),
  });

  const strict = await setUp({}, { bubblewrap: "required" });
  const { error } = await strict.runtime.run({ code: "1" });
  expect(error).toMatchObject({ code: "SANDBOX_UNAVAILABLE", message: expect.stringContaining("no namespaces") });
});

test("a bubblewrap that does not work is reported once, with the remedy", async () => {
  withPath({ bwrap: "#!/bin/sh\necho 'no namespaces here' >&2; exit 1" });
  const body = `await runtime.run({ code: "1" }); await (await createRuntime({ files: {}, threads: 1 })).run({ code: "1" })`;
  const { stderr } = await promisify(execFile)(process.execPath, host(folder(), "auto", body));
  expect(stderr.match(/without bubblewrap.*no namespaces here.*In Docker/g)).toHaveLength(1);
});

test("a runtime that requires bubblewrap does not start without it", async () => {
  withPath({});
  await expect(setUp({}, { bubblewrap: "required" })).rejects.toMatchObject({ code: "SANDBOX_UNAVAILABLE" });
});

test("a host that is out of descriptors gets a failed run, and a working one later", async () => {
  const body = `const fs = await import("node:fs");
    await runtime.run({ code: "new Array(1e8).fill(0)", limits: { memoryMb: 8 } });
    const held = [];
    try { for (;;) held.push(fs.openSync("/dev/null")); } catch {}
    fs.closeSync(held.pop());
    const starved = await runtime.run({ code: "1" });
    for (const fd of held) fs.closeSync(fd);
    console.log(starved.error.code, (await runtime.run({ code: "1" })).ok);`;
  const command = ["-c", 'ulimit -n 256 && exec "$@"', "sh", process.execPath, ...host(folder(), "off", body)];
  expect((await promisify(execFile)("/bin/sh", command)).stdout).toBe("SANDBOX_UNAVAILABLE true\n");
});

test.each([
  ["inside it", "app/node_modules/safeworld"],
  ["beside it, under a longer name", "app-tools/safeworld"],
])("the workspace itself can be read when safeworld is installed %s", async (_where, place) => {
  const home = folder({ "app/a.txt": "" });
  const [root, installed] = [path.join(home, "app"), path.join(home, place)];
  for (const name of ["dist", "package.json"]) fs.cpSync(name, path.join(installed, name), { recursive: true });
  const modules = path.join(installed, "node_modules");
  for (const name of ["node-gyp-build", "isolated-vm"]) {
    const filter = (file) => !/prebuilds.(darwin|win32)|\.tgz$/.test(file);
    fs.cpSync(path.join("node_modules", name), path.join(modules, name), { recursive: true, filter });
  }
  const code = `import fs from "fs"; export default [fs.statSync(".").isDirectory(), fs.readdirSync(".")[0]]`;
  const args = [path.join(installed, "dist/bin.js"), "run", "-", "--json", "--root", root, "--state", folder()];
  const { value, error } = JSON.parse(spawnSync(process.execPath, args, { input: code }).stdout);
  expect({ value, error }).toEqual({ value: [true, "a.txt"], error: null });
  const queued = spawnSync(process.execPath, [...args, "--queue", "redis://127.0.0.1:1"], { input: code });
  expect(JSON.parse(queued.stdout).error.message).toContain("npm install bullmq ioredis");
});
