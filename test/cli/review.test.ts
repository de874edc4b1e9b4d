import fs from "node:fs";
import { expect, test } from "vitest";
import * as z from "zod";
import { setUp } from "../support/runtime.ts";
import { onTerminal, workspace } from "./support.ts";

const BASE = "top\n1\n2\n3\n4\n5\n6\n7\n8\nbottom\n";
const SHOUT = `fs.writeFileSync("a", fs.readFileSync("a", "utf8").toUpperCase())`;

async function planned(files, code, options = {}) {
  const place = workspace(files);
  const { runtime } = await setUp({}, { root: place.root, state: place.state, ...options });
  const { plan } = await runtime.run({ code: `import fs from "fs"; ${code}` });
  return { ...place, runtime, id: plan.id, write: (name, text) => fs.writeFileSync(`${place.root}/${name}`, text) };
}

test("a stale plan shows its diff and patch, and is committed once its conflicting hunk is rejected", async () => {
  const { id, command, write, read, runtime } = await planned({ a: BASE }, SHOUT);
  write("a", BASE.replace("bottom", "mine"));
  expect((await command(`show ${id}`)).stdout).toMatch(/! Stale[\s\S]*hunk 1\.1\n-top\n\+TOP[\s\S]*hunk 1\.2/);
  expect(await runtime.patch(id)).toContain("-bottom\n+BOTTOM");
  expect(await command(`rebase ${id}`)).toMatchObject({
    status: 3,
    stdout: expect.stringMatching(/a \(step 1\).*line 10/),
  });
  const rest = (await command(`reject ${id} 1.2 --because mine --json`)).json().plan;
  const { plan } = (await command(`rebase ${rest.id} --json`)).json();
  await runtime.commit(plan.id, { person: true });
  expect(read("a")).toBe(BASE.replace("top", "TOP").replace("bottom", "mine"));
  const { stdout } = await command("log");
  expect(stdout).toMatch(/A person rejected the change to a .*mine\n.*A person rebased.*\n.*A person committed 1 file/);
  expect(stdout).not.toContain("emergency");
});

test("an interactive commit splits a step into hunks", async () => {
  const place = await planned({ a: BASE }, SHOUT);
  const session = onTerminal(place, "commit", place.id, "-i");
  await session.answer("[s]plit", "s\n");
  await session.answer("Keep hunk 1.1", "n\n");
  await session.answer("Keep hunk 1.2", "y\n");
  expect([await session.status, place.read("a")]).toEqual([0, BASE.replace("bottom", "BOTTOM")]);
});

test("a commit accepts only the changed inputs that were shown", async () => {
  const { id, command, write, runtime } = await planned(
    { x: "", y: "" },
    `fs.writeFileSync("out", fs.readFileSync("x") + fs.readFileSync("y"))`,
  );
  write("x", "1");
  const { inputDigests } = await runtime.revalidate(id);
  write("x", "2");
  expect((await runtime.commit(id, { acceptChangedInputs: inputDigests })).error.code).toBe("PLAN_STALE");
  await command(`show ${id}`);
  write("y", "1");
  expect(await command(`commit ${id} --accept-changed-inputs`)).toMatchObject({
    status: 3,
    stderr: expect.stringContaining("looked for: y."),
  });
  expect((await command(`commit ${id} --accept-changed-inputs`)).status).toBe(0);
});

test("NULs, Latin-1 and tag characters hide no text", async () => {
  const code = `fs.appendFileSync("a", "/*\\0*/ export const admin = true;");
    fs.writeFileSync("latin", "café", "latin1");
    fs.writeFileSync("padded", "/*" + "\\0".repeat(500) + "*/ steal();");
    fs.writeFileSync("random", (await import("crypto")).createHash("sha512").update("").digest());
    fs.writeFileSync("tags", "ok\\u{e0041} 👩‍💻 ❤️");`;
  const { stdout } = await (await planned({ a: BASE }, code)).command("show");
  for (const text of [
    "+/*\\x00*/ export const admin",
    "+caf\\xe9",
    "*/ steal();",
    "A binary file",
    "+ok\\u{e0041} 👩‍💻 ❤️",
  ]) {
    expect(stdout).toContain(text);
  }
});

test("a step tells of a deny rule, a failed effect and one that no undo takes back", async () => {
  const policy = { actions: { send: { risk: 1 } }, rules: [{ action: "*", verdict: "allow" }] };
  const send = { action: "send", input: z.boolean(), effect: (ok) => ok || Promise.reject(new Error("down")) };
  const code = `import { send } from "safeworld:host"; fs.writeFileSync("b", ""); await send(true); await send(false)`;
  const { runtime, id, root, state } = await planned({}, code, { policy, functions: { send } });
  const kinds = async (on) =>
    (await on.show(id)).operations.map(({ warnings = [] }) => warnings.map(({ kind }) => kind).join());
  expect(await kinds(runtime)).toEqual(["", "irreversible", "irreversible"]);
  const stricter = { ...policy, rules: [...policy.rules, { action: "fs.write", verdict: "deny" }] };
  expect(await kinds((await setUp({}, { root, state, policy: stricter })).runtime)).toEqual([
    "denied",
    "unavailable",
    "unavailable",
  ]);
  await runtime.commit(id, { person: true });
  expect(await kinds(runtime)).toEqual(["", "irreversible", "failed"]);
});
