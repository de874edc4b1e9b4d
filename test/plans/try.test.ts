import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import { describe, expect, onTestFinished, test } from "vitest";
import { createRuntime } from "../../src/index.ts";
import { findBubblewrap } from "../../src/sandbox/host/launch.ts";
import { withPlan } from "../cli/support.ts";
import { folder, programFolder, snapshot } from "../support/folders.ts";
import { safeworld, setUp as setUpRuntime } from "../support/runtime.ts";
import { setUpTools } from "../tools/support.ts";
import { dir, EVERY_KIND, file, link, setUp } from "./support.ts";

const sh = (line, more = {}) => ({ command: ["sh", "-c", line], ...more });
const LIST = `find . -mindepth 1 -printf '%p %y %l\\n' | sort; find . -type f | sort | xargs -r stat -c '%n %a'; find . -type f | sort | xargs -r cat`;

test.each([
  ["no bubblewrap", {}],
  ["one without overlays", { bwrap: "#!/bin/sh\necho 'bwrap: Unknown option --overlay-src' >&2; exit 1" }],
])("with %s, no command runs", async (_name, programs) => {
  const place = await withPlan();
  const PATH = programFolder(programs);
  const { status, stdout, stderr } = await safeworld(
    { ...place, env: { PATH } },
    "try",
    place.id,
    "--",
    "/bin/echo",
    "ran",
  );
  expect([status, stdout, stderr]).toEqual([125, "", expect.stringMatching(/SANDBOX_UNAVAILABLE.*bubblewrap/)]);
});

describe.skipIf(!findBubblewrap())("under bubblewrap", () => {
  test("a command sees what a commit would make, and its writes are thrown away", async () => {
    const { root, plans, propose } = setUp(EVERY_KIND.tree);
    const id = propose(EVERY_KIND.wanted);
    const before = snapshot(root);
    const tried = await plans.try(id, sh(`${LIST}; rm -r ./*; echo x > new`));
    expect([tried.error, tried.stderr, snapshot(root)]).toEqual([null, "", before]);
    await plans.commit(id);
    expect((await plans.try(null, sh(LIST))).stdout).toBe(tried.stdout);
  });

  test("a command has no secret, no home folder, no environment and no network", async () => {
    const home = folder({ notes: "SECRET" });
    const secrets = { ".env": "SECRET", "deep/id_rsa": "SECRET", ".git/config": "SECRET", "denied/a": "SECRET" };
    const rules = [
      { action: "fs.*", verdict: "allow" },
      { action: "fs.read", resource: "denied/**", verdict: "deny" },
    ];
    const { root, state, runtime } = await setUpRuntime({ ...secrets, open: "visible\n" }, { policy: { rules } });
    const { plan } = await runtime.run({ code: `require("fs").writeFileSync("a", "a")` });
    fs.symlinkSync(".env", `${root}/way`);
    fs.writeFileSync(Buffer.from(`${root}/\xff.env`, "latin1"), "SECRET");
    const server = net.createServer((socket) => socket.end("SECRET")).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const connect = `net.connect(${server.address().port}, "127.0.0.1").on("error", (e) => console.log(e.code)).pipe(process.stdout)`;
    const line = `grep -R . . ${root}/ ${home} ${state}; env; cat /proc/1/environ; node -e '${connect}'`;
    const env = { HOME: home, TOKEN: "SECRET" };
    const { stdout, stderr } = await safeworld({ root, state, env }, "try", plan.id, "--", "sh", "-c", line);
    expect(stdout, stderr).toMatch(/open:visible[\s\S]*ECONNREFUSED/);
    expect(stdout).not.toMatch(/SECRET|ledger/);
  });

  test("a command cannot make a namespace, or a socket of a kind that has none", async () => {
    const line = "unshare --user true 2>&- || echo refused; python3 -c 'import socket as s; s.socket(s.AF_VSOCK)'";
    const { stdout, stderr } = await setUp().plans.try(null, sh(line));
    expect([stdout, stderr]).toEqual(["refused\n", expect.stringContaining("PermissionError")]);
  });

  test("nothing is written through a link on the way to a planned file", async () => {
    const outside = folder();
    const { plans, propose } = setUp({ d: link(outside) });
    const { stdout } = await plans.try(propose({ d: dir(), "d/a": file("planned") }), sh("cat d/a"));
    expect([stdout, snapshot(outside)]).toEqual(["planned", {}]);
  });

  test("the command line gives the command's own output and status, or 124 at the deadline", async () => {
    const { id, command } = await withPlan();
    expect(await command("try", id, "--", "sh", "-c", "cat a.txt; echo oh >&2; exit 7")).toMatchObject({
      status: 7,
      stdout: "new\n",
      stderr: "oh\n",
    });
    expect(
      (await command("try", id, "--timeout", "300", "--", "sh", "-c", "setsid sleep 600 & sleep 600")).status,
    ).toBe(124);
  });

  test("a stale plan is not tried, and a toolchain shows neither its keys nor the workspace", async () => {
    const { plans, propose, write, root } = setUp({ a: "a" });
    const id = propose({ a: "b" });
    const tools = folder({ version: "1", "credentials.toml": "key" });
    expect((await plans.try(id, sh(`cat ${tools}/*`, { toolchains: [tools] }))).stdout).toBe("1");
    await expect(plans.try(id, sh("true", { toolchains: [root] }))).rejects.toThrow(/real workspace/);
    write("a", "c");
    expect(await plans.try(id, sh("true"))).toMatchObject({ exitCode: null, error: { code: "PLAN_STALE" } });
  });

  test.runIf(fs.existsSync("/usr/src"))(
    "a command does not see /usr/src, where a container has the host's own files",
    async () => {
      const { plans } = setUp({});
      expect((await plans.try(null, sh("stat -f -c %T /usr/src; ls -A /usr/src"))).stdout).toBe("tmpfs\n");
    },
  );

  test("one runtime's commands cannot keep another's waiting", async () => {
    const [greedy, other] = [setUp({}), setUp({})];
    const stop = new AbortController();
    const sleep = sh("sleep 600", { signal: stop.signal });
    const sleeping = Array.from({ length: os.availableParallelism() + 2 }, () => greedy.plans.try(null, sleep));
    onTestFinished(async () => {
      stop.abort();
      await Promise.all(sleeping);
    });
    expect((await other.plans.try(null, sh("true"))).ok).toBe(true);
  });

  test("a workspace in memory can be tried too", async () => {
    await using runtime = await createRuntime({ files: { "in/a": "a", gone: "", ".env": "SECRET" } });
    const { plan } = await runtime.run({
      code: `import fs from "fs"; fs.rmSync("gone"); fs.writeFileSync("in/b", "b")`,
    });
    expect((await runtime.try(plan.id, sh("ls -A; cat in/*"))).stdout).toBe("in\nab");
  });

  test("run_command runs only the policy's commands, on the model's changes and what it may read", async () => {
    const rules = [{ action: "fs.*", resource: "src/**", verdict: "allow" }];
    const policy = { rules, commands: { test: "cat src/* other; touch src/made; exit 4" } };
    const { call, text, operations } = await setUpTools({ "src/a": "a\n", other: "HIDDEN" }, { policy });
    await call("write", { path: "src/b", content: "b\n" });
    expect(await text("run_command", { name: "test" })).toMatch(
      /^a\nb\ncat: other: No such file.*\n\[Exit status 4\]$/,
    );
    expect(await text("run_command", { name: "ls" })).toMatch(/Bad arguments/);
    expect(operations()).toEqual(["create src/b"]);
    expect((await setUpTools()).tools.map(({ name }) => name)).not.toContain("run_command");
  });
});
