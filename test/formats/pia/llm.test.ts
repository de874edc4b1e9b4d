import { expect, test } from "vitest";
import { readAnswer } from "../../../src/formats/pia/answer.ts";
import { judge } from "../../../src/formats/pia/judge.ts";
import { failure, mockModel } from "../../support/model.ts";
import { setUp } from "../../support/runtime.ts";
import { SORTER, write } from "./fixtures.ts";

const GOOD = '{"subject": "Paper jam", "urgency": "HIGH", "extra": 1}';
const BAD = '{"subject": "Paper jam", "urgency": "dire"}';
const SEED = ["queue", "has", "printer-jam"];
const LEARNED = [SEED, ["ticket", "subject", "paper jam"], ["ticket", "urgency", "high"]];
const tick = (runtime) => runtime.run({ file: "s.pia", model: "openai/m" });

test("a valid answer becomes facts and nothing else, and is free from then on", async () => {
  const { requests } = await mockModel(GOOD);
  const { runtime, root, state } = await setUp({ "s.pia": SORTER });
  expect(await tick(runtime)).toMatchObject({
    ok: true,
    value: 1,
    plan: null,
    memory: LEARNED,
    trace: [{ why: expect.stringMatching(/proposal only/) }],
  });
  expect(requests[0]).toMatchObject({
    max_tokens: 128,
    messages: [{ content: expect.stringMatching(/low, high/) }, { content: "Sort ticket #7: printer-jam" }],
  });
  expect((await tick((await setUp({}, { root, state })).runtime)).value).toBe(1);
  expect(requests).toHaveLength(1);
  expect(runtime.gate.checkCommitter("project:sorter").verdict).toBe("deny");
});

test("an invalid answer teaches nothing, and the budget lasts the agent's life", async () => {
  const { requests } = await mockModel(BAD, failure(500), GOOD);
  const { runtime, root, state } = await setUp({ "s.pia": SORTER });
  expect(await tick(runtime)).toMatchObject({
    value: 0,
    memory: [SEED],
    error: { code: "MODEL_ERROR", message: expect.stringMatching(/urgency/) },
  });
  expect((await tick(runtime)).error.message).toContain("500");
  const restarted = (await setUp({}, { root, state })).runtime;
  expect(await tick(restarted)).toMatchObject({
    value: 0,
    trace: [{ decision: "refused", why: expect.stringMatching(/budget of 2/) }],
  });
  expect(requests).toHaveLength(2);
  write(root, { "s.pia": SORTER.replace("budget: 2", "budget: 3") });
  expect((await tick(restarted)).memory).toEqual(LEARNED);
});

test("a retry tells the model what was wrong", async () => {
  const { requests } = await mockModel(BAD, GOOD);
  const { runtime } = await setUp({ "s.pia": SORTER.replace("budget: 2", "budget: 2\n  retries: 5") });
  expect((await tick(runtime)).memory).toEqual(LEARNED);
  expect(requests[1].messages.at(-1).content).toMatch(/refused \(urgency/);
});

test("with no input, no model or a model that the policy denies, nothing is asked", async () => {
  const { requests } = await mockModel(GOOD);
  const files = {
    "s.pia": SORTER,
    "empty.pia": SORTER.replace("sorter", "empty").replace(/memory:\n.*\n/, ""),
    "always.pia": SORTER.replace("sorter", "always").replace("recall queue has", "always"),
  };
  const { runtime } = await setUp(files, { policy: { rules: [{ action: "ai.prompt", verdict: "deny" }] } });
  for (const file of ["empty.pia", "always.pia"]) {
    expect(await runtime.run({ file })).toMatchObject({
      ok: true,
      value: 0,
      trace: [{ why: expect.stringMatching(/no input/) }],
    });
  }
  expect((await runtime.run({ file: "s.pia" })).error.message).toContain("--model");
  expect((await tick(runtime)).refusals).toMatchObject([{ action: "ai.prompt" }]);
  expect(requests).toEqual([]);
});

test("a function's result is the input, as it is", async () => {
  const { requests } = await mockModel(GOOD);
  const code = 'export const next = () => "Costs $& More";';
  const { runtime } = await setUp({ "s.pia": SORTER.replace("recall queue has", "js:next"), "s.js": code });
  await tick(runtime);
  expect(requests[0].messages.at(-1).content).toBe("Sort ticket #7: Costs $& More");
});

const { structure } = judge(
  SORTER.replace(
    /structure:[\s\S]*/,
    `structure:
    - { field: title, type: text }
    - { field: size, type: int, must: ">= 1, < 10" }
    - { field: done, type: bool, optional: true }
    - { field: tags, type: list, of: string, required: no, must: "<= 2" }
    - { field: parts, type: list, of: structure, optional: yes, fields: [{ name: sku, type: string }] }`,
  ),
).declaration.proposes;

test.each([
  ['Here it is:\n```json\n{"Title": "A: b", "size": "03", "done": null}\n```', "title a: b|size 3"],
  ["title: Fix #4: soon\nsize: 2\ndone: Yes", "title fix #4: soon|size 2|done true"],
  [
    '{"title": 7, "size": 1, "tags": ["x", "y"], "parts": [{"sku": "q"}]}',
    "title 7|size 1|tags x|tags y|parts.1.sku q",
  ],
])("an answer is read as JSON or as lines (%#)", (reply, facts) => {
  expect(readAnswer(reply, structure, "t").map((fact) => fact.slice(1).join(" "))).toEqual(facts.split("|"));
});

test.each([
  ['{"title": " ", "size": 1}', "title: is missing or blank"],
  ['{"title": "a", "size": "many"}', "size: must be a number"],
  ['{"title": "a", "size": 10}', "size: must be < 10"],
  ['{"title": "a", "size": 1, "tags": ["x", "y", "z"]}', "tags: its length must be <= 2"],
  ["I would rather not.", "the answer: must be a JSON object"],
])("one wrong field refuses the whole answer (%#)", (reply, why) => {
  expect(readAnswer(reply, structure, "t")).toBe(why);
});

test("nothing untrusted is evaluated in the host: a prompt cannot multiply its input without bound", async () => {
  const text = SORTER.replace("{input}", "{input}".repeat(4000)).replace("printer-jam", "x".repeat(30_000));
  const { runtime } = await setUp({ "s.pia": text });
  expect(await tick(runtime)).toMatchObject({ error: { code: "QUOTA_EXCEEDED" }, memory: { length: 1 } });
});

test("an id of 64 bits in an answer keeps its digits", () => {
  const facts = readAnswer('{"title": 1234567890123456789, "size": 1}', structure, "t");
  expect(facts).toContainEqual(["t", "title", "1234567890123456789"]);
});

test("a field of the type number keeps the digits of such an id too, and compares it", () => {
  const fields = [{ name: "id", type: "number", required: true, must: [[">", "1234567890123456788"]] }];
  expect(readAnswer('{"id": 1234567890123456789}', fields, "t")).toEqual([["t", "id", "1234567890123456789"]]);
  expect(readAnswer('{"id": 1234567890123456788}', fields, "t")).toBe("id: must be > 1234567890123456788");
});
