import { expect, test } from "vitest";
import * as z from "zod";
import { setUp } from "../support/runtime.ts";

const send = { action: "mail.send", input: z.object({ to: z.string() }), effect: () => {} };

function withRule(rule, functions = { send }) {
  const actions = { "mail.send": { risk: 1 }, "mail.find": { risk: 1 } };
  return setUp({}, { functions, policy: { actions, rules: [{ action: "*", verdict: "allow" }, rule] } });
}

test.each([
  { action: "mail.send", resource: "*@example.com", verdict: "deny" },
  { action: "mail.*", resource: "ada@example.com", verdict: "prompt" },
])("a restriction on a resource that no call names is refused: %j", async (rule) => {
  await expect(withRule(rule)).rejects.toThrow(/would never apply/);
});

test.each([
  { action: "mail.send", resource: "*", verdict: "deny" },
  { action: "mail.send", resource: "**", verdict: "deny" },
  { action: "mail.send", resource: "a", verdict: "allow" },
  { action: "mail.find", resource: "a", verdict: "deny" },
  { action: "*", resource: "private/**", verdict: "deny" },
])("a rule that leaves no hole loads: %j", async (rule) => {
  await expect(withRule(rule)).resolves.toHaveProperty("runtime");
});

test("one function that names its resource is enough for a rule on their namespace", async () => {
  const find = { action: "mail.find", input: z.string(), resource: (to) => to, query: () => 1 };
  const { runtime } = await withRule({ action: "mail.*", resource: "ada", verdict: "deny" }, { send, find });
  const { refusals } = await runtime.run({ code: `import { find } from "safeworld:host"; await find("ada")` });
  expect(refusals).toMatchObject([{ resource: "ada" }]);
});
