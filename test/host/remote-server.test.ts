import path from "node:path";
import { expect, test } from "vitest";
import { serve } from "../http/server.ts";
import { folder } from "../support/folders.ts";
import { setUp } from "../support/runtime.ts";
import { setVariables } from "../support/variables.ts";

const KEY = "remote-key-4242";

/** The least of an MCP server over HTTP. Its one tool repeats the key that it was sent. */
function answer({ method, headers, body }, response) {
  const { id, method: asked, params } = method === "POST" ? JSON.parse(body) : {};
  const result = {
    initialize: {
      protocolVersion: params?.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "echo", version: "1" },
    },
    "tools/list": {
      tools: [{ name: "who", description: `As ${headers.authorization}`, inputSchema: { type: "object" } }],
    },
    "tools/call": { content: [], structuredContent: { as: headers.authorization, [KEY]: 1 } },
  }[asked];
  if (!result) return response.writeHead(method === "POST" ? 202 : 405).end();
  response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ jsonrpc: "2.0", id, result }));
}

function withServer(url, more = {}, policy = undefined) {
  setVariables({ REMOTE_KEY: KEY });
  const remote = { url, headers: { Authorization: `Bearer \${REMOTE_KEY}` }, queries: ["who"], ...more };
  return setUp(
    {},
    {
      policy,
      servers: path.join(
        folder({
          "a.json": JSON.stringify({
            mcpServers: { remote, off: { enabled: false, command: "none" }, gone: { disabled: true } },
          }),
        }),
        "a.json",
      ),
    },
  );
}

test("a server over HTTP gets its key, and a guest does not", async () => {
  const { origin, received } = await serve(answer);
  const { runtime } = await withServer(origin);
  const { value } = await runtime.run({ code: `import { remote } from "safeworld:host"; export default remote.who()` });
  expect(value).toEqual({ as: "[redacted]", "[redacted]": 1 });
  expect(JSON.stringify((await runtime.tools()).tools.map(({ description }) => description))).toContain(
    "As [redacted]",
  );
  expect(received.at(-1).headers.authorization).toBe(`Bearer ${KEY}`);
});

test("a server's key follows no redirect", async () => {
  const [first, second] = await Promise.all([serve(answer), serve(answer)]);
  await expect(withServer(`${first.origin}/to?status=307&url=${second.origin}`)).rejects.toThrow("server 'remote'");
  expect(second.received).toEqual([]);
});

test.each([{ includeTools: ["other"] }, { excludeTools: ["who"] }, { disabledTools: ["who"] }])(
  "a restriction that was written for another client holds: %j",
  async (restriction) => {
    await expect(withServer((await serve(answer)).origin, restriction)).rejects.toThrow("has no tool 'who'");
  },
);

test.each([
  ["text", '{"content":[{"type":"text","text":"{\\"id\\":1234567890123456789}"}]}', [{ id: "1234567890123456789" }]],
  ["structured content", '{"content":[],"structuredContent":{"id":1234567890123456789}}', []],
])("an id of 64 bits in a tool's %s is never passed on rounded", async (_, result, passed) => {
  const inputs = [];
  const { origin } = await serve((request, response) => {
    const { id, method, params } = JSON.parse(request.body.toString() || "{}");
    if (method !== "tools/call") return answer(request, response);
    inputs.push(params.arguments);
    response
      .writeHead(200, { "content-type": "application/json" })
      .end(`{"jsonrpc":"2.0","id":${id},"result":${result}}`);
  });
  const { runtime } = await withServer(origin, { queries: [] });
  const code = `import { remote } from "safeworld:host"; await remote.who({ id: (await remote.who()).id })`;
  const { ok } = await runtime.commit((await runtime.run({ code })).plan.id, { person: true });
  expect([ok, inputs.slice(1)]).toEqual([passed.length > 0, passed]);
});

test.each(["allowedTools", "disabled_tools", "tools"])(
  "a list of tools under %s is refused, not ignored",
  async (key) => {
    await expect(withServer((await serve(answer)).origin, { [key]: ["who"] })).rejects.toThrow(`remote.${key} is not`);
  },
);

test.each([{ excludeTools: ["wh*"] }, { disabledTools: ["Who"] }])(
  "a tool to leave out must be one that the server has: %j",
  async (restriction) => {
    await expect(withServer((await serve(answer)).origin, restriction)).rejects.toThrow(/has no tool.*It has who/);
  },
);

const denying = (...actions) => ({ rules: actions.map((action) => ({ action, verdict: "deny" })) });

test.each(["remote.woh", "Remote.who", "re_mote.*"])(
  "a denial of %s, which would miss the tool, is refused",
  async (action) => {
    await expect(withServer((await serve(answer)).origin, {}, denying(action))).rejects.toThrow("remote.who");
  },
);

test("a rule may deny a tool that is left out, or one of a server that is not connected", async () => {
  const leftOut = { queries: [], excludeTools: ["who"] };
  const { runtime } = await withServer((await serve(answer)).origin, leftOut, denying("remote.who", "off.any"));
  const code = `import * as host from "safeworld:host"; export default Object.keys(host.remote ?? {})`;
  expect((await runtime.run({ code })).value).toEqual([]);
});

test.each([
  ['"excludeTools": ["who"],\n\t"excludeTools": []', "twice (line 2)"],
  ['"Disabled": true', "remote.Disabled is not"],
])("a servers file with %s is refused, since a restriction would be lost", async (keys, message) => {
  const text = `{ "mcpServers": { "remote": { "url": "${(await serve(answer)).origin}", ${keys} } } }`;
  await expect(setUp({}, { servers: path.join(folder({ a: text }), "a") })).rejects.toThrow(message);
});

test("a denial of some of a tool's resources is refused, since a tool names none", async () => {
  const policy = { rules: [{ action: "remote.who", resource: "private/**", verdict: "deny" }] };
  await expect(withServer((await serve(answer)).origin, {}, policy)).rejects.toThrow("would never apply");
});
