import { expect, onTestFinished, test } from "vitest";
import { Ledger } from "../../src/ledger/index.ts";
import { noResults } from "../../src/protocol/job.ts";
import { DEFAULT_LIMITS, MB } from "../../src/protocol/limits.ts";
import { Intake } from "../../src/run/intake.ts";
import { digestOf } from "../../src/util/digest.ts";
import { folder } from "../support/folders.ts";

const page = (fields) => ({ ...noResults(), ...fields });

function setUp() {
  const ledger = new Ledger(folder());
  onTestFinished(() => ledger.close());
  return { ledger, intake: new Intake(ledger, { ...DEFAULT_LIMITS, writeMb: 3 }) };
}

test("a run's results are all of its pages", async () => {
  const { intake } = setUp();
  expect(await intake.addAhead(page({ observed: ["a"] }))).toBe(true);
  expect(await intake.finish(page({ observed: ["b"] }))).toMatchObject({ observed: ["a", "b"] });
});

test("large bodies go to the store as they come, up to writeMb, and leave it with their attempt", async () => {
  const { ledger, intake } = setUp();
  const [first, second] = [Buffer.alloc(2 * MB, 1), Buffer.alloc(2 * MB, 2)];
  const stored = () => [first, second].map((bytes) => ledger.bodies.has(digestOf(bytes)));
  expect(await intake.addAhead(page({ bodies: [first] }))).toBe(true);
  expect(await intake.addAhead(page({ bodies: [second] }))).toBe(false);
  expect(stored()).toEqual([true, false]);
  intake.drop();
  await expect.poll(stored).toEqual([false, false]);
});

test("bodies that are on their way to the store when their attempt ends leave it too", async () => {
  const { ledger, intake } = setUp();
  const bodies = [1, 2].map((byte) => Buffer.alloc(1.5 * MB, byte));
  const answers = bodies.map((bytes) => intake.addAhead(page({ bodies: [bytes] })));
  intake.drop();
  expect(await Promise.all(answers)).toEqual([true, true]);
  await expect.poll(() => ledger.bodies.bytesInFiles()).toBe(0);
});

test("an attempt that has ended takes no more", async () => {
  const { intake } = setUp();
  intake.drop();
  expect(await intake.addAhead(page({ bodies: [Buffer.from("late")] }))).toBe(false);
});

test("pages cannot fill the host's memory with paths", () => {
  const { intake } = setUp();
  const flood = page({ observed: ["a".repeat(16 * MB)] });
  expect(() => {
    for (let n = 0; n < 33; n++) intake.addAhead(flood);
  }).toThrow("too many results");
});
