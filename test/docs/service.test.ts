import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { folder } from "../support/folders.ts";

async function startService() {
  const home = folder();
  const env = { ...process.env, PORT: "0", HOME: home, XDG_STATE_HOME: home, TMPDIR: home };
  const child = spawn(process.execPath, ["examples/service.ts"], { env, stdio: ["ignore", "pipe", "inherit"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const url = `${/http:\S+/.exec(await once(child.stdout, "data"))}/run`;
  const post = (fields) => {
    const body = new FormData();
    for (const [name, value] of Object.entries(fields)) body.set(name, value);
    return fetch(url, { method: "POST", body });
  };
  return { home, url, post };
}

async function* messagesOf({ body }) {
  for await (const line of createInterface(Readable.fromWeb(body))) yield JSON.parse(line);
}

test("the example service takes an upload and code, streams the output and returns the files", async () => {
  const { home, url, post } = await startService();
  const code = `const fs = require("fs"); console.log("working"); fs.mkdirSync("out");
    fs.writeFileSync("out/reversed.bin", fs.readFileSync("in/logo.png").reverse());
    fs.appendFileSync("log", "!"); fs.renameSync("old", "new"); fs.copyFileSync("new/kept", "copy")`;
  const uploads = { "in/logo.png": new Blob([Uint8Array.of(0, 128, 255)]), log: "done", "old/kept": "kept" };
  const messages = await Array.fromAsync(messagesOf(await post({ code, ...uploads })));
  expect(messages.at(0)).toEqual({ type: "output", stream: "stdout", text: "working\n", attempt: 1 });
  expect(messages.at(-1)).toMatchObject({ type: "result", ok: true });
  const files = messages.slice(1, -1).map(({ path, base64 }) => [path, atob(base64)]);
  expect(Object.fromEntries(files)).toEqual({
    "out/reversed.bin": "\xff\x80\0",
    log: "done!",
    copy: "kept",
    "new/kept": "kept",
  });

  // This output comes while the run has yet to end.
  const endless = messagesOf(
    await post({ code: `console.log(require("fs").readdirSync(".")); setInterval(() => {}, 9)` }),
  );
  expect((await endless.next()).value.text).toBe("[]\n");

  const failed = await Array.fromAsync(messagesOf(await post({ code: "throw new Error('no')" })));
  expect(failed).toMatchObject([{ ok: false, error: { code: "GUEST_ERROR" } }]);
  for (const response of [
    await post({ code, "../x": "" }),
    await post({}),
    await fetch(url, { method: "POST", body: "x" }),
  ]) {
    expect(response.status).toBe(400);
  }
  expect(fs.readdirSync(home)).toEqual([]);
});
