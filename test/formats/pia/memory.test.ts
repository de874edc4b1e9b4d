import * as fc from "fast-check";
import { expect, test } from "vitest";
import * as z from "zod";
import { applied, combined, deltaBetween, rewound } from "../../../src/formats/pia/deltas.ts";
import { FactSet } from "../../../src/util/facts.ts";
import { offering } from "../../support/host-functions.ts";
import { setUp } from "../../support/runtime.ts";
import { agent, COUNT, GARDENER, SCRIBE_FILES, write } from "./fixtures.ts";

const WRITTEN = [["note", "is", "written"]];
const PAGES = agent(
  "pages",
  { does: "js:page" },
  `${COUNT}\nexport const page = (m) => fs.writeFileSync("page" + count(m), "");`,
);
const COPIER = agent(
  "copier",
  { when: "no-fact copy is made", does: "js:copy" },
  'export function copy(m) { fs.writeFileSync("out", fs.readFileSync("in")); m.learn("copy", "is", "made"); m.learn("copy", "of", fs.readFileSync("in", "utf8")); }',
);
const paths = ({ plan }) => plan.operations.map(({ path }) => path);

/** An agent in one runtime, and a person in another that shares only the ledger. */
async function twoTerminals(files, name) {
  const { runtime, root, state, read } = await setUp(files);
  const person = (await setUp({}, { root, state })).runtime;
  const loop = await runtime.loop("bots");
  const tick = (where = runtime) => where.run({ file: `bots/${name}.pia` });
  return { root, read, person, loop, tick, status: () => loop.agents()[0], memory: () => loop.memory(name) };
}

test("memory is a set of lower-case facts in the order of learning", () => {
  const memory = new FactSet();
  memory.learn("Stock", "level", " LOW ");
  memory.learn("stock", "level", "on order");
  memory.learn("stock", "was", "low");
  memory.learn("stock", "level", "low");
  expect(memory.recall("STOCK", "level")).toEqual(["low", "on order"]);
  memory.forget("stock", "level", "low");
  expect([
    memory.has("stock", "was", "low"),
    memory.fact("stock", "level", "low"),
    memory.has("stock", "level"),
  ]).toEqual([true, false, true]);
  expect(() => memory.learn("stock", "level", undefined)).toThrow(TypeError);
});

test("any run of lessons can be applied, and rewound, as one", async () => {
  const term = fc.constantFrom("a", "b");
  const memories = fc.array(fc.uniqueArray(fc.tuple(term, term, term), { selector: String }), { minLength: 2 });
  const property = fc.property(memories, (all) => {
    const lesson = combined(all.slice(1).map((facts, at) => deltaBetween(all[at], facts)));
    expect(applied(all[0], lesson).sort()).toEqual(all.at(-1).toSorted());
    expect(rewound(all.at(-1), lesson).sort()).toEqual(all[0].toSorted());
  });
  await fc.assert(property, { seed: 6 });
});

test("changes gather on one workbench across runtimes, and the newest plan replaces the one before", async () => {
  const { person, tick } = await twoTerminals(PAGES, "pages");
  await tick();
  await tick(person);
  const third = await tick();
  expect(paths(third)).toEqual(["page1", "page2", "page3"]);
  expect((await person.plans()).map(({ id }) => id)).toEqual([third.plan.id]);
});

test("a commit makes the facts the agent's for good, and an undo rewinds them and pauses it", async () => {
  const { person, loop, tick, status, memory } = await twoTerminals(SCRIBE_FILES, "scribe");
  const { plan } = await tick();
  expect((await tick()).plan.id).toBe(plan.id);
  await person.commit(plan.id);
  expect(await tick()).toMatchObject({ plan: null, memory: WRITTEN });

  await person.undo(plan.id);
  await loop.runUntilQuiet();
  expect([memory(), status()]).toMatchObject([
    [],
    { state: "paused", reason: expect.stringMatching(/undone/), ticks: 0, plan: null },
  ]);
  await person.steer("scribe", "resume");
  await loop.runUntilQuiet();
  expect([memory(), status()]).toMatchObject([WRITTEN, { state: "active", plan: expect.any(String) }]);
});

test("a discard rewinds only what was learned with the plan, and pauses the agent", async () => {
  const { person, tick, status, memory } = await twoTerminals(PAGES, "pages");
  await person.commit((await tick()).plan.id);
  await tick();
  await person.discard((await tick()).plan.id);
  expect([memory(), status()]).toMatchObject([
    [["count", "is", "1"]],
    { state: "paused", reason: expect.stringMatching(/discarded/) },
  ]);
  expect(paths(await tick())).toEqual(["page2"]);
  expect(status().state).toBe("paused");
});

test("a later tick's work outlasts the discard of an earlier plan", async () => {
  const { person, tick, status } = await twoTerminals(PAGES, "pages");
  const first = await tick();
  await tick();
  const { newer } = await person.discard(first.plan.id);
  expect([status().plan, (await person.show(newer)).narration]).toEqual([newer, [expect.stringContaining("page2")]]);
  expect(paths(await tick())).toContain("page2");
});

test("a resume outlasts a discard that no loop has seen yet", async () => {
  const { person, tick, status } = await twoTerminals(SCRIBE_FILES, "scribe");
  await person.discard((await tick()).plan.id);
  await person.steer("Scribe", "resume");
  expect(status().state).toBe("active");
});

test("committing an earlier plan settles only the facts that were learned up to it", async () => {
  const { person, tick, memory } = await twoTerminals(PAGES, "pages");
  const first = await tick();
  await tick();
  await person.commit(first.plan.id);
  const third = await tick();
  expect(paths(third)).toEqual(["page2", "page3"]);
  await person.discard(third.plan.id);
  expect(memory()).toEqual([["count", "is", "1"]]);
});

test("the rest of a plan, committed while the agent is away, can be undone with its facts", async () => {
  const { person, tick, status, memory } = await twoTerminals(PAGES, "pages");
  const first = await tick();
  await tick();
  await person.commit(first.plan.id);
  const rest = status().plan;
  await person.commit(rest);
  expect(memory()).toEqual([["count", "is", "2"]]);
  await person.undo(rest);
  expect(memory()).toEqual([["count", "is", "1"]]);
});

test("undoing an old commit does not bring back a value that was replaced since", async () => {
  const { person, tick, memory } = await twoTerminals(PAGES, "pages");
  const plans = [];
  for (let page = 1; page <= 3; page++) await person.commit(plans[plans.push((await tick()).plan.id) - 1]);
  await person.undo(plans[1]);
  expect(memory()).toEqual([["count", "is", "3"]]);
});

test("a rejected step rewinds the facts and pauses the agent, and the rest of the plan still waits", async () => {
  const { person, tick, status, memory } = await twoTerminals(PAGES, "pages");
  await tick();
  const rest = await person.reject((await tick()).plan.id, 2, { because: "one is enough" });
  expect([memory(), status()]).toMatchObject([[], { state: "paused", plan: rest.plan.id }]);
});

test("a stale plan is rewound and redone, with no pause", async () => {
  const { root, read, person, tick, status } = await twoTerminals({ ...COPIER, in: "old" }, "copier");
  const first = await tick();
  write(root, { in: "new" });
  const second = await tick();
  expect([second.memory[1], status().state]).toEqual([["copy", "of", "new"], "active"]);
  expect((await person.commit(first.plan.id)).error.code).toBe("PLAN_STALE");
  await person.commit(second.plan.id);
  expect(read("out")).toBe("new");
});

test("a stale plan that a person commits after all brings its facts back", async () => {
  const { root, person, tick } = await twoTerminals({ ...COPIER, in: "old" }, "copier");
  const first = await tick();
  write(root, { in: "new" });
  await tick();
  await person.commit(first.plan.id, { acceptChangedInputs: true });
  expect(await tick()).toMatchObject({
    plan: null,
    memory: [
      ["copy", "is", "made"],
      ["copy", "of", "old"],
    ],
  });
  expect(await person.plans()).toEqual([]);
});

test("what an earlier tick only read cannot make a later plan stale", async () => {
  const code = 'export function go() { if (fs.readFileSync("in", "utf8") === "go") fs.writeFileSync("out", ""); }';
  const { root, person, tick } = await twoTerminals({ ...agent("late", { does: "js:go" }, code), in: "wait" }, "late");
  await tick();
  write(root, { in: "go" });
  expect((await person.commit((await tick()).plan.id)).ok).toBe(true);
});

/** An agent that adds a line to a book in each of two skills, and lets the test act between them. */
async function interruptible() {
  const code = `import { pause } from "safeworld:host";\n${COUNT}
    export const line = (m) => fs.appendFileSync("book", String(count(m)));
    export const wait = () => pause({});`;
  const interruptions = [];
  const functions = { pause: { action: "wait", input: z.object({}), query: () => interruptions.shift()?.() } };
  const files = agent("book", [{ does: "js:line" }, { does: "js:wait" }, { does: "js:line" }], code);
  const { runtime, read } = await setUp(files, offering(functions, "fs.read", "fs.write"));
  const tick = (signal) => runtime.run({ file: "bots/book.pia", signal });
  return { runtime, read, interruptions, tick, first: await tick() };
}

test("a commit in the middle of a tick is neither lost nor proposed again", async () => {
  const { runtime, read, interruptions, tick, first } = await interruptible();
  interruptions.push(() => runtime.commit(first.plan.id));
  const second = await tick();
  await runtime.commit(second.plan.id);
  expect([read("book"), second.memory]).toEqual(["1234", [["count", "is", "4"]]]);
});

test("a discard in the middle of a loop's tick is not redone", async () => {
  const { runtime, interruptions, first } = await interruptible();
  interruptions.push(() => runtime.discard(first.plan.id));
  const loop = await runtime.loop("bots");
  await loop.runUntilQuiet();
  expect([await runtime.plans(), loop.memory("book"), loop.agents()[0].state]).toEqual([[], [], "paused"]);
});

test("a tick that is cut short saves nothing", async () => {
  const { runtime, read, interruptions, tick } = await interruptible();
  const controller = new AbortController();
  interruptions.push(() => controller.abort());
  expect((await tick(controller.signal)).error.code).toBe("ABORTED");
  await runtime.commit((await tick()).plan.id);
  expect(read("book")).toBe("1234");
});

test("an edit to the file's memory reaches the agent, and what it learned stays", async () => {
  const { root, tick } = await twoTerminals({ "bots/g.pia": GARDENER }, "g");
  await tick();
  write(root, { "bots/g.pia": GARDENER.replace("- soil is dry", "- soil is clay") });
  expect((await tick()).memory.map((fact) => fact[2])).toEqual(["watered", "clay"]);
});
