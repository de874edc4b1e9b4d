import { expect, test } from "vitest";
import { compileGate } from "../../src/gate/compile.ts";
import { canBeTakenBack } from "../../src/gate/governance.ts";
import { checkRegistration, createGate, postureRefusal } from "../../src/gate/index.ts";

function ship({ risk, authority, rules = [{ actor: "bot", action: "ship", verdict: "allow" }] }) {
  const gate = createGate({ actions: risk && { ship: { risk } }, actors: { bot: { authority } }, rules });
  return gate.check({ actor: "bot", action: "ship" });
}

test("permission is not authority: the actor's authority must cover the action's risk", () => {
  expect(ship({ risk: 3, authority: "delegated" })).toMatchObject({ verdict: "deny", rule: "authority" });
  expect(ship({ risk: 3, authority: "delegated" }).reason).toMatch(/ship has risk 3.*'bot' has delegated.*autonomous/);
  expect(ship({ risk: 3, authority: "autonomous" }).verdict).toBe("allow");
  expect(ship({ risk: 4, authority: "autonomous" }).verdict).toBe("deny");
  for (const authority of ["emergency-override", "emergencyoverride", "emergency_override", "Emergency Override"]) {
    expect(ship({ risk: 4, authority }).verdict).toBe("allow");
  }
});

test("authority is not permission, and a person is not asked to make up for either", () => {
  expect(ship({ risk: 4, authority: "autonomous", rules: [] })).toMatchObject({ verdict: "deny", rule: "no-rule" });
  expect(ship({ risk: 2, rules: [{ action: "ship", verdict: "prompt" }] }).verdict).toBe("deny");
});

test("an action with no declared risk never proceeds", () => {
  expect(ship({ authority: "emergency-override" })).toMatchObject({ verdict: "deny", rule: "undeclared-action" });
});

test("of the nine pairs of posture and reversibility, three are refused", () => {
  const refused = ["trusted", "external", "sandboxed"].flatMap((posture) =>
    ["reversible", "compensable", "irreversible"].flatMap((kind) =>
      postureRefusal(posture, kind) ? `${posture} ${kind}` : [],
    ),
  );
  expect(refused).toEqual(["external irreversible", "sandboxed compensable", "sandboxed irreversible"]);
});

test("postures and classes decide an effect, and survive being saved", () => {
  const original = createGate({
    actions: {
      draft: { risk: 1, reversibility: "reversible" },
      bill: { risk: 1, reversibility: "compensable" },
      vague: { risk: 1 },
    },
    actors: { bot: { posture: "sandboxed" }, "partner:*": { posture: "external" } },
  });
  for (const gate of [original, compileGate(JSON.parse(JSON.stringify(original.spec)))]) {
    const verdicts = (actor) =>
      ["draft", "bill", "vague", "unknown"].map((action) => gate.checkPosture(actor, action).verdict);
    expect(verdicts("bot")).toEqual(["allow", "deny", "deny", "deny"]);
    expect(verdicts("unlisted")).toEqual(verdicts("bot"));
    expect(verdicts("partner:acme")).toEqual(["allow", "allow", "deny", "deny"]);
    expect(gate.checkPosture("bot", "draft").reason).toContain("sandboxed");
    expect(gate.checkPosture("bot", "bill").reason).toContain(postureRefusal("sandboxed", "compensable"));
    expect([gate.action("bill").reversibility, gate.action("unknown")]).toEqual(["compensable", undefined]);
  }
  expect(() => createGate({ actions: { bill: { risk: 1, reversibility: "maybe" } } })).toThrow("'maybe'");
});

test("nothing registers without a coverage statement and a reversibility class", () => {
  const rule = (coverage, reversibility) => checkRegistration({ name: "bot", coverage, reversibility }).rule;
  expect([rule(" ", "reversible"), rule(undefined, undefined)]).toEqual(["AGENTLOOP-R4", "AGENTLOOP-R4"]);
  expect([rule("Stock", ""), rule("Stock", "maybe")]).toEqual(["AGENTLOOP-R5", "AGENTLOOP-R5"]);
  expect(checkRegistration({ name: "bot", coverage: "Stock", reversibility: "reversible" }).verdict).toBe("allow");
});

test("a model cannot commit, whatever its posture, authority or rules", () => {
  const gate = createGate({
    actors: {
      model: { kind: "llm", posture: "trusted", authority: "emergency-override" },
      "project:*": { kind: "pi" },
    },
    rules: [{ action: "*", verdict: "allow" }],
  });
  expect(gate.check({ actor: "model", action: "fs.write", resource: "a" }).verdict).toBe("allow");
  expect(gate.checkCommitter("model")).toMatchObject({ verdict: "deny", reason: expect.stringContaining("effectful") });
  for (const actor of ["project:scout", "project:*", "agent:scout"])
    expect(gate.checkCommitter(actor).verdict).toBe("deny");
});

test.each([{ model: { kind: "llm", capabilities: ["inference", "effectful"] } }, { person: { kind: "llm" } }])(
  "a policy that would let a model commit is refused at load: %j",
  (actors) => expect(() => createGate({ actors })).toThrow("no-llm-effectful"),
);

test("the host, a person, and listed actors that are effectful may commit", () => {
  const actors = {
    bot: { kind: "pi" },
    watcher: { kind: "guardian" },
    meek: { kind: "pi", capabilities: ["sensing"] },
  };
  const { checkCommitter } = createGate({ actors });
  const names = ["host", "person", "bot", "watcher", "meek", "script"];
  expect(names.filter((name) => checkCommitter(name).verdict === "allow")).toEqual(["host", "person", "bot"]);
});

test.each(["get", "head", "post", "put", "patch", "delete"])(
  "http.%s has the risk and class of its method",
  (method) => {
    const [gate, action] = [createGate({ rules: [{ id: "all", action: "*", verdict: "allow" }] }), `http.${method}`];
    const answers = (actor) => [
      gate.check({ actor, action, resource: "example.com" }),
      gate.checkPosture(actor, action),
    ];
    const ALLOWED = [{ verdict: "allow" }, { verdict: "allow" }];
    const isQuery = method === "get" || method === "head";
    expect(answers("script")).toMatchObject(
      isQuery ? ALLOWED : [{ rule: "authority" }, { verdict: "deny", rule: "posture" }],
    );
    expect(["host", "person"].map(answers)).toMatchObject([ALLOWED, ALLOWED]);
    if (!isQuery) expect(gate.action(action)).toEqual({ risk: 2, reversibility: "irreversible" });
  },
);

test("only an action that says so can be taken back", () => {
  const gate = createGate({ actions: { book: { risk: 1, reversibility: "compensable" }, send: { risk: 1 } } });
  const actions = ["fs.write", "book", "send", "http.post", "undeclared"];
  expect(actions.filter((action) => canBeTakenBack(gate, action))).toEqual(["fs.write", "book"]);
  expect(gate.checkPosture("script", "fs.write").verdict).toBe("allow");
});

test("a refused registration is a denial", () => {
  const verdicts = [{}, { coverage: "logs" }, { coverage: "logs", reversibility: " Reversible\n" }].map(
    (stated) => checkRegistration({ name: "a", ...stated }).verdict,
  );
  expect(verdicts).toEqual(["deny", "deny", "allow"]);
});

test("with no policy, only the host and a person may commit", () => {
  const verdicts = ["host", "person", "script"].map((actor) => createGate().checkCommitter(actor).verdict);
  expect(verdicts).toEqual(["allow", "allow", "deny"]);
});

test("listed capabilities take the place of a kind's own", () => {
  const gate = createGate({
    actors: {
      ann: { kind: "human" },
      bot: { kind: "tool", capabilities: ["effectful"] },
      eye: { kind: "pi", capabilities: ["compute"] },
    },
  });
  expect(["ann", "bot", "eye"].map((actor) => gate.checkCommitter(actor).verdict)).toEqual(["allow", "allow", "deny"]);
});
