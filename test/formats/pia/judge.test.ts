import * as fc from "fast-check";
import { expect, test } from "vitest";
import { judge } from "../../../src/formats/pia/judge.ts";
import { postureRefusal } from "../../../src/gate/index.ts";
import { GARDENER, SCRIBE, SORTER } from "./fixtures.ts";

const places = (text) => judge(text).findings.map(({ rule, where }) => `${rule} @ ${where}`);
const withSkill = (lines) => `${SORTER}skills:\n  - name: tell\n${lines}`;
const withField = (lines) => `${SORTER}    - field: extra\n${lines.map((line) => `      ${line}\n`).join("")}`;

test("a valid file gives its declaration, with prose whole", () => {
  expect(judge(GARDENER)).toMatchObject({
    findings: [],
    declaration: {
      version: 1,
      name: "gardener",
      kind: "pi",
      coverage: "waters bed #2: the one by the wall",
      reversibility: "compensable",
      schedule: { timer: 20 },
      memory: [["soil", "is", "dry"]],
      governance: { authority: "delegated", risks: new Map([["open-tap", 2]]), grants: ["open-tap"] },
      skills: [{ when: { verb: "fact", terms: ["soil", "is", "dry"] }, effect: "open-tap" }],
    },
  });
  expect(judge(SORTER).declaration.proposes).toMatchObject({
    prompt: "Sort ticket #7: {input}",
    retries: 0,
    maxTokens: 128,
  });
  expect(judge(SCRIBE).declaration).toMatchObject({ version: 2, skills: [{ posture: "trusted" }] });
});

test.each([
  ["CRLF and a byte order mark", `\uFEFF${GARDENER.replaceAll("\n", "\r\n")}`],
  ["tabs", GARDENER.replace(/^ {2}(timer|- soil)/gm, "\t$1")],
  ["capitals", GARDENER.replace("name: gardener", "Name: Gardener").replace("fact soil is dry", "FACT Soil is DRY")],
  ["a code fence", `\`\`\`yaml\n${GARDENER}\`\`\`\n`],
  ["comments after values", GARDENER.replace(/(timer: 20|soil is dry)$/gm, "$1  # a note")],
  ["lists level with their keys", GARDENER.replace("  - soil", "- soil")],
  ["one grant on its line", GARDENER.replace("grants:\n    -", "grants:")],
])("a file with %s means the same", (_, text) => {
  expect(judge(text).declaration).toEqual(judge(GARDENER).declaration);
});

test.each([
  ["", "pia-parse @ file"],
  ["- a list", "pia-parse @ file"],
  [GARDENER.replace("kind: pi", "  kind: pi"), /^pia-parse @ line/],
  [`${GARDENER}name: twice`, "pia-parse @ line 23"],
  [GARDENER.replace("pia: 1\n", ""), "pia-version @ pia"],
  [GARDENER.replace("pia: 1", "pia: 99"), "pia-version @ pia"],
  [`${GARDENER}mood: sunny`, "pia-unknown-key @ mood"],
  [`${GARDENER}    colour: green`, "pia-unknown-key @ skills[1].colour"],
  [SCRIBE.replace("pia: 2", "pia: 1"), "pia-unknown-key @ skills[1].posture"],
  [GARDENER.replace("name: gardener", "name:"), "pia-name @ name"],
  [GARDENER.replace("kind: pi", "kind: robot"), "pia-kind @ kind"],
  [GARDENER.replace(/coverage.*\n/, ""), "pia-coverage @ coverage"],
  [GARDENER.replace("compensable", "maybe"), "pia-reversibility @ reversibility"],
  [GARDENER.replace("schedule:\n  timer: 20\n", ""), "pia-schedule @ schedule"],
  [GARDENER.replace("timer: 20", "timer: 0"), "pia-schedule @ schedule.timer"],
  [GARDENER.replace("timer: 20", "timer: 20\n  event: rain"), "pia-schedule @ schedule"],
  [GARDENER.replace("- soil is dry", "- soil dry"), "pia-memory @ memory[1]"],
  [GARDENER.replace("open-tap: 2", "open-tap: 9"), "pia-governance @ governance.risks.open-tap"],
  [GARDENER.replace("delegated", "boss"), "pia-governance @ governance.authority"],
  [`${GARDENER}limits:\n  timeoutMs: 2s`, "pia-limits @ limits.timeoutms"],
  [`${GARDENER}limits:\n  memoryMb: 1`, "pia-limits @ limits.memorymb"],
  [GARDENER.replace(/skills:[\s\S]*/, ""), "pia-skills @ skills"],
  [GARDENER.replace("- name: water\n    when", "- when"), "pia-skill-name @ skills[1].name"],
  [GARDENER.replace(/ *does.*\n/, ""), "pia-skill-does @ skills.water.does"],
  [GARDENER.replace("effect: open-tap", "effect:"), "pia-skill-effect @ skills.water.effect"],
  [GARDENER.replace("does: learn", "does: conjure"), "pia-clause @ skills.water.does"],
  [GARDENER.replace(/does: .*/, "does: ring:"), "pia-clause @ skills.water.does"],
  [GARDENER.replace("when: fact", "when: learn"), "pia-clause-slot @ skills.water.when"],
  [GARDENER.replace(/does: .*/, "does: propose"), "pia-clause-slot @ skills.water.does"],
  [GARDENER.replace("learn soil is watered", "learn soil watered"), "pia-clause-arity @ skills.water.does"],
  [SCRIBE.replace("    posture: trusted\n", ""), "pia-posture @ skills.write"],
  [SCRIBE.replace("trusted", "casual"), "pia-posture @ skills.write.posture"],
  [SCRIBE.replace("ring:Write", "learn note is written"), "pia-posture @ skills.write.posture"],
  [SORTER.replace("pia: 1", "pia: 2").replace("recall queue has", "js:Next"), "pia-posture @ proposes"],
  [`${GARDENER}proposes:\n  prompt: Why?`, "pia-proposes @ proposes"],
  [SORTER.replace(/proposes:[\s\S]*/, ""), "pia-proposes @ proposes"],
  [SORTER.replace(/ {2}structure:[\s\S]*/, ""), "pia-proposes @ proposes.structure"],
  [SORTER.replace("budget: 2", "budget: 0"), "pia-proposes @ proposes.budget"],
  [SORTER.replace("field: urgency", "field: Subject"), "pia-proposes @ proposes.structure[2]"],
  [SORTER.replace("low, high", "low, Low"), "pia-proposes @ proposes.structure[2].choices"],
  [withField(["type: colour"]), "pia-proposes @ proposes.structure[3].type"],
  [withField(["type: list", "of: list"]), "pia-proposes @ proposes.structure[3].of"],
  [withField(["type: structure"]), "pia-proposes @ proposes.structure[3].fields"],
  [withField(["type: string", "must: >= 3"]), "pia-proposes @ proposes.structure[3].must"],
  [withField(["type: number", "note: a count", "  must: >= 1"]), /^pia-parse/],
  [withField(["type: string", "requird: no"]), "pia-proposes @ proposes.structure[3].requird"],
  [withSkill("    does: propose\n    effect: send-mail"), "no-llm-effectful @ skills.tell.effect"],
  [withSkill("    does: learn mail is sent"), "no-llm-effectful @ skills.tell.does"],
])("one mistake gives one finding (%#)", (text, expected) => {
  expect(places(text)).toEqual([typeof expected === "string" ? expected : expect.stringMatching(expected)]);
  expect(judge(text).declaration).toBeUndefined();
});

test("all findings come at once, each with its line, the way forward and the reason", () => {
  const text = `${GARDENER.replace("pia: 1", "pia: 3").replace("compensable", "maybe").replace("does: learn", "does: conjure")}mood: ok`;
  const { findings } = judge(text);
  expect(findings.map(({ rule, line }) => [rule, line])).toEqual([
    ["pia-version", 2],
    ["pia-unknown-key", 23],
    ["pia-reversibility", 6],
    ["pia-clause", 20],
  ]);
  expect(findings[0]).toMatchObject({
    subject: "pi-agent-declaration",
    message: "is '3'. Write 1 or 2. The version fixes what each key means.",
  });
});

test("a posture that does not cover the agent's class is refused in the gate's own words", () => {
  const { findings } = judge(SCRIBE.replace("compensable", "irreversible").replace("trusted", "sandboxed"));
  const message = expect.stringContaining(postureRefusal("sandboxed", "irreversible"));
  expect(findings).toMatchObject([{ rule: "pia-posture-reversibility", message }]);
});

test("version 1 admits a function with no posture, in each spelling", () => {
  const first = SCRIBE.replace("pia: 2", "pia: 1").replace("    posture: trusted\n", "");
  for (const spelling of ["ring:Write", "js:Write", "ring: Write"]) {
    const { declaration } = judge(first.replace("ring:Write", spelling));
    expect(declaration.skills[0].does).toEqual({ verb: "function", name: "Write" });
  }
});

test.each([["must: >= 0, <= 9"], ['must: [[">=", 0], ["<=", 9]]'], ["must:", "  - >= 0", "  - lessequal 9"]])(
  "comparisons may be written as %s",
  (...lines) => {
    const { structure } = judge(withField(["type: int", ...lines])).declaration.proposes;
    expect(structure[2].must.flat()).toEqual([">=", "0", "<=", "9"]);
  },
);

test("any shuffle of lines gives either a declaration or a finding", async () => {
  const lines = fc.constantFrom(...`${GARDENER}${SORTER}${SCRIBE}__proto__: x\n  - [a]\n    does: {}`.split("\n"));
  const edits = fc.array(fc.tuple(fc.nat(22), lines), { maxLength: 4 });
  const property = fc.property(fc.constantFrom(GARDENER, SORTER), edits, (text, list) => {
    const edited = list.reduce((all, [at, line]) => all.toSpliced(at, 1, line), text.split("\n"));
    const { declaration, findings } = judge(edited.join("\n"));
    return (declaration === undefined) === findings.length > 0;
  });
  await fc.assert(property, { seed: 6, numRuns: 300 });
});
