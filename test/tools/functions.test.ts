import { expect, test } from "vitest";
import * as z from "zod";
import { agentFile, lastSaid, setUpAgents } from "../formats/markdown/support.ts";
import { serve } from "../http/server.ts";
import { calls, mockModel } from "../support/model.ts";
import { setUpTools } from "./support.ts";

const policy = { actions: { a: { risk: 1 }, hidden: { risk: 1 } }, rules: [{ action: "a", verdict: "allow" }] };

test("a declaration has the real types of a function's input and result", async () => {
  const node = { type: "object", properties: { name: { type: "string" }, next: { $ref: "#/$defs/node" } } };
  const functions = {
    load: {
      action: "a",
      input: { $ref: "#/$defs/node", $defs: { node } },
      output: z.object({ file: z.instanceof(Uint8Array) }),
      query() {},
    },
    save: { action: "a", input: z.string(), output: z.object({ id: z.int() }), effect() {} },
  };
  const { tools } = await setUpTools({}, { functions, policy });
  const { description } = tools.find(({ name }) => name === "run_code");
  expect(description).toContain("load(input: { name?: string; next?: unknown }): Promise<{ file: Uint8Array }>;");
  expect(description).toContain("save(input: string): Promise<({ id: number }) & { planned: true; key: string }>;");
  expect(tools.map(({ name }) => name)).not.toContain("search_functions");
});

test("300 functions are searched, not listed", async () => {
  const declared = (description, action = "a") => ({
    action,
    description,
    input: z.object({ id: z.int() }),
    query() {},
  });
  const functions = {
    ...Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`listReport${n}`, declared(`Lists report ${n}.`)])),
    listOpenInvoices: declared("Gives what a customer has yet to pay."),
    wipeInvoices: declared("Not for this actor.", "hidden"),
  };
  const { tools, text } = await setUpTools({}, { functions, policy });
  expect(tools.find(({ name }) => name === "run_code").description.length).toBeLessThan(3000);
  const first = async (query) => /function (\w+)/.exec(await text("search_functions", { query }))?.[1];
  for (const query of ["list invoice", "customers", "listOpenInvoices", "(invoic+)+$"]) {
    expect(await first(query)).toBe("listOpenInvoices");
  }
  expect(await first("listReport217")).toBe("listReport217");
  expect(await text("search_functions", { query: "wipe" })).toMatch(/^Nothing matches/);
});

test("WebFetch is the gated fetch, and shows a page as text", async () => {
  const page = "<script>no()</script><h1>Tea &amp; jam</h1><a href='/more'>More</a>";
  const answer = (_request, response) => response.writeHead(200, { "content-type": "text/html" }).end(page);
  const [allowed, other] = await Promise.all([serve(answer), serve(answer)]);
  const { requests } = await mockModel(
    calls(["WebFetch", { url: allowed.origin, prompt: "What is there?" }]),
    calls(["web_fetch", { url: other.origin }]),
    "Done",
  );
  const { run } = await setUpAgents({
    home: { ".claude/agents/a.md": agentFile("a", "tools: WebFetch") },
    policy: { rules: [{ action: "http.get", resource: allowed.host, verdict: "allow" }] },
  });
  await run("a");
  expect(requests.slice(1).map(lastSaid)).toEqual([
    "Tea & jam\n[More](/more)",
    expect.stringMatching(/^Refused: http.get/),
  ]);
  expect(other.received).toEqual([]);
});
