import fs from "node:fs";
import path from "node:path";
import { vi } from "vitest";

export const GARDENER = `# Waters a bed when it is dry.
pia: 1
name: gardener
kind: pi
coverage: waters bed #2: the one by the wall
reversibility: compensable
schedule:
  timer: 20
memory:
  - soil is dry
governance:
  authority: delegated
  risks:
    open-tap: 2
  grants:
    - open-tap
skills:
  - name: water
    when: fact soil is dry
    does: learn soil is watered
    verify: fact soil is watered
    effect: open-tap
`;

export const SORTER = `pia: 1
name: sorter
kind: llm
coverage: proposes a subject and an urgency for the ticket
reversibility: reversible
schedule:
  timer: 20
memory:
  - queue has printer-jam
proposes:
  prompt: Sort ticket #7: {input}
  input: recall queue has
  into: ticket
  budget: 2
  structure:
    - field: subject
      type: string
    - field: urgency
      type: oneof
      choices: low, high
`;

export const SCRIBE = `pia: 2
name: scribe
coverage: writes a note
reversibility: compensable
schedule:
  timer: 20
skills:
  - name: write
    when: no-fact note is written
    does: ring:Write
    verify: fact note is written
    posture: trusted
`;

export const SCRIBE_CODE = `import fs from "node:fs";
export function Write(memory: { learn(...terms: string[]): void }): void {
  fs.writeFileSync("note.txt", "hello");
  memory.learn("note", "is", "written");
}
`;

export const SCRIBE_FILES = { "bots/scribe.pia": SCRIBE, "bots/scribe.ts": SCRIBE_CODE };

/** `bots/NAME.pia` with these skills, and its module with this code and `fs` in scope. */
export function agent(name, skills, code = "", { schedule = "timer: 10", more = "" } = {}) {
  const list = [skills].flat().map((skill, at) => `  - ${JSON.stringify({ name: `s${at + 1}`, ...skill })}\n`);
  const heading = `pia: 1\nname: ${name}\ncoverage: a test\nreversibility: reversible\nschedule:\n  ${schedule}\n`;
  return {
    [`bots/${name}.pia`]: `${heading}${more}\nskills:\n${list.join("")}`,
    [`bots/${name}.js`]: `import fs from "node:fs";\n${code}`,
  };
}

export const COUNT = `export function count(memory) {
  const n = Number(memory.recall("count", "is")[0] ?? 0) + 1;
  memory.forget("count", "is");
  memory.learn("count", "is", n);
  return n;
}`;

export function write(root, files) {
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(root, name), text);
}

export function eventually(check) {
  return vi.waitFor(check, { timeout: 20_000, interval: 10 });
}
