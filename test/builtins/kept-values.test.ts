import { expect, test } from "vitest";
import { expectAsNode } from "../support/as-node.ts";
import { setUp } from "../support/runtime.ts";
import { testOnNode24 } from "../support/versions.ts";

testOnNode24("traced work sees the stores that are bound to its channel", () =>
  expectAsNode(
    [
      "return traces.traceSync(() => storage.getStore(), { id: 1 })",
      "return traces.tracePromise(async () => { await 0; return storage.getStore(); }, { id: 2 })",
      `const work = (done) => setImmediate(() => done.call({ self: true }, null, storage.getStore()));
      return new Promise((resolve) => traces.traceCallback(work, 0, { id: 3 }, null, function (_, id) { resolve([this, id]); }))`,
      'return [tracingChannel("unheard").tracePromise(() => 4)]',
    ],
    `const { tracingChannel } = require("diagnostics_channel"), traces = tracingChannel("work");
    const storage = new (require("async_hooks").AsyncLocalStorage)();
    traces.start.bindStore(storage, ({ id }) => id)`,
  ),
);

testOnNode24("parseArgs keeps the first argument of `node -e`", () =>
  expectAsNode([
    `const code = 'require("util").parseArgs({ allowPositionals: true }).positionals';
    return require("child_process").execFileSync(process.execPath, ["-p", code, "a", "b"], { encoding: "utf8" })`,
  ]),
);

testOnNode24("a web stream that is wrapped is aborted only by an error", () =>
  expectAsNode(
    ["destroy()", 'destroy(new Error("x"))', "end()"].map(
      (ending) => `const seen = [];
      const sink = new WritableStream({ write: (data) => void seen.push(String(data)), close: () => void seen.push("close"), abort: () => void seen.push("abort") });
      const stream = require("stream").Writable.fromWeb(sink).on("error", () => {});
      await new Promise((resolve) => stream.write("a", resolve));
      await new Promise((resolve) => stream.on("close", resolve).${ending});
      return seen`,
    ),
  ),
);

testOnNode24("a mark keeps its detail as it was, and url.format decodes only the host", () =>
  expectAsNode([
    'const detail = { n: 1 }, mark = performance.mark("a", { detail }); detail.n++; return mark.detail',
    'return require("url").format(new URL("http://xn--mnchen-3ya.de@xn--mnchen-3ya.de/"), { unicode: true })',
  ]),
);

test("v8.serialize refuses a key, and does not make it an empty object", async () => {
  const { runtime } = await setUp();
  const code = 'require("v8").serialize(require("crypto").createSecretKey("secret"))';
  expect((await runtime.run({ code })).error?.message).toMatch(/could not be cloned/);
});
