import { expect, test } from "vitest";
import { checkModel, checkStep, gateForPlan, mayMount } from "../../src/gate/derived.ts";
import { createGate } from "../../src/gate/index.ts";

const RISING = ["deny", "prompt", "allow"];
const stricter = (a, b) => RISING.find((verdict) => verdict === a || verdict === b);
/** `undefined` stands for no rule. */
const rulesOn = (action, verdict, actor = "*") => (verdict ? [{ id: actor, actor, action, verdict }] : []);
const gateWith = (action, verdict, options?) => createGate({ rules: rulesOn(action, verdict) }, options);

test("a subagent has its parent's grant, less what rules take from it", () => {
  for (const boss of [...RISING, undefined]) {
    for (const kid of [...RISING, undefined]) {
      const gate = createGate({ rules: [...rulesOn("fs.write", boss, "boss"), ...rulesOn("fs.write", kid, "kid")] });
      const answers = [
        gate.check({ actor: "boss > kid", action: "fs.write", resource: "a" }),
        gate.checkAction("boss > kid", "fs.write"),
      ];
      const verdict = stricter(boss ?? "deny", kid);
      expect(answers, `${boss} > ${kid}`).toMatchObject([{ verdict }, { verdict }]);
    }
  }
});

test("a subagent borrows its parent's authority, and lends none of its own", () => {
  const gate = createGate({ actors: { boss: { authority: "delegated" } }, rules: rulesOn("http.post", "allow") });
  const ruleFor = (actor) => gate.check({ actor, action: "http.post", resource: "example.com" }).rule;
  expect(["boss > kid", "kid > boss"].map(ruleFor)).toEqual(["*", "authority"]);
});

test("a mount needs no grant, but gets round no guard and no rule", () => {
  const mounts = [...RISING, undefined].map((verdict) => mayMount(gateWith("fs.read", verdict), "agent", "a.md"));
  expect(mounts).toEqual([false, false, true, true]);
  expect(mayMount(createGate({}), "agent", ".env")).toBe(false);
});

test("naming a model grants it unless a rule says otherwise, and a file's choice grants nothing", () => {
  const answers = (isNamed) =>
    [...RISING, undefined].map((verdict) => checkModel(gateWith("ai.prompt", verdict), "agent", "a/b", isNamed));
  expect(answers(true).map(({ verdict }) => verdict)).toEqual([...RISING, "allow"]);
  expect(answers(false).map(({ verdict, reason }) => [verdict, reason.includes("--model a/b")])).toEqual([
    ...RISING.map((verdict) => [verdict, false]),
    ["deny", true],
  ]);
});

test("a workflow's step needs a policy, and gets the best answer until its resource is known", () => {
  const step = (gate, action, resource?) => checkStep(gate, { actor: "flow", action, resource });
  expect([step(createGate(), "fs.read", "a"), step(createGate(), "ai.prompt")]).toMatchObject([
    { verdict: "deny", rule: "no-policy" },
    { verdict: "deny", rule: "no-model" },
  ]);
  const gate = createGate({ rules: [{ action: "fs.read", resource: "a", verdict: "allow" }] });
  const verdicts = [undefined, "a", "b"].map((resource) => step(gate, "fs.read", resource).verdict);
  expect(verdicts).toEqual(["allow", "allow", "deny"]);
});

test("a plan gets the stricter answer of the policy that it was made under and the present one", () => {
  for (const then of RISING) {
    for (const now of RISING) {
      const gate = gateForPlan(gateWith("fs.write", then), gateWith("fs.write", now));
      expect(gate.check({ actor: "a", action: "fs.write", resource: "b" }).verdict).toBe(stricter(then, now));
    }
  }
  const [trusting, wary] = [createGate({ actors: { a: { posture: "trusted" } } }), createGate({})];
  const posture = (then, now) => gateForPlan(then, now).checkPosture("a", "http.post").verdict;
  expect([posture(trusting, wary), posture(wary, trusting), posture(trusting, createGate())]).toEqual([
    "deny",
    "deny",
    "allow",
  ]);
});

test("with no policy, the present gate has no say over a plan, except to guard its state folder", () => {
  const gate = gateForPlan(gateWith("*", "allow"), createGate(undefined, { protect: ["other", "State"] }));
  const verdict = (action, resource) => gate.check({ actor: "a", action, resource }).verdict;
  expect([verdict("http.get", "example.com"), verdict("http.get", "state")]).toEqual(["allow", "allow"]);
  expect([verdict("fs.write", "STATE/a"), verdict("fs.mkdir", "state/b")]).toEqual(["deny", "deny"]);
});

test("the present policy names the committers, but a model stays a model", () => {
  const listing = (kind) => createGate({ actors: { bot: { kind } } });
  const mayCommit = (then, now) => gateForPlan(listing(then), listing(now)).checkCommitter("bot");
  expect([mayCommit("tool", "pi"), mayCommit("pi", "tool"), mayCommit("llm", "pi")]).toMatchObject([
    { verdict: "allow" },
    { verdict: "deny", rule: "not-effectful" },
    { verdict: "deny", rule: "no-llm-effectful" },
  ]);
});
