import { expect, onTestFinished, test } from "vitest";
import { DEFAULT_LIMITS } from "../../src/protocol/limits.ts";
import { Child } from "../../src/sandbox/host/child.ts";
import { setUp } from "../support/runtime.ts";

test.each([
  ["sends its results", "results", `for (let n = 0; n < 3000; n++) require("fs").mkdirSync("folder-" + n)`],
  ["waits for a file", "volume", `try { require("fs").readFileSync("a") } catch { process.exit(0) }`],
])("a run that gives way while it %s does not succeed", async (_what, question, source) => {
  const { runtime } = await setUp();
  const child = new Child({ root: runtime.root, folders: [], threads: 1, boundMb: 512 }, false, () => {});
  onTestFinished(() => child.kill());
  const job = {
    workspace: { id: "w", inMemory: question === "volume" },
    actor: "script",
    program: { kind: "snippet", path: "/workspace/[code]", source },
    limits: DEFAULT_LIMITS,
    policy: "p",
    policySpec: runtime.gate.spec,
    argv: [],
    env: {},
    functions: [],
    answers: [],
  };
  const questions = [];
  const reply = await new Promise((onReply, onDeath) => {
    const answer = ({ kind }) => {
      questions.push(kind);
      child.evict(child.runs[0].id);
      return new Promise(() => {});
    };
    child.start({ job, reserved: 0, answer, onReply, onDeath, onSlow() {}, onParked() {}, onOutput() {} });
  });
  expect(questions).toEqual([question]);
  expect(reply).toMatchObject({ error: { code: "ABORTED" }, changes: [] });
});
