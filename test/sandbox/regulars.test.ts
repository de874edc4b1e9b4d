import { expect, test } from "vitest";
import * as z from "zod";
import { Regulars } from "../../src/sandbox/process/regulars.ts";
import { REGULAR } from "../../src/sandbox/process/setting.ts";
import { offering } from "../support/host-functions.ts";
import { setUp } from "../support/runtime.ts";

const ACTORS = Array.from({ length: 30 }, (_, n) => `actor-${n}`);
// A guest can see the garbage that earlier runs have left in its isolate.
const IS_REUSED = `const { external } = process.memoryUsage(); new Uint8Array(300_000); export default external >= 300_000`;

async function reusedInRounds(options, rounds) {
  const { runtime } = await setUp({}, { threads: 1, ...options });
  const counts = [];
  for (let round = 0; round < rounds; round++) {
    let count = 0;
    for (const actor of ACTORS) count += (await runtime.run({ code: IS_REUSED, actor })).value;
    counts.push(count);
  }
  return counts;
}

test("many actors that take turns each keep their own isolate, once they have come back", async () => {
  expect(await reusedInRounds({ memoryMb: 4000 }, 3)).toEqual([0, expect.any(Number), 30]);
});

test("idle isolates take only their share of the memory bound", async () => {
  expect(await reusedInRounds({ memoryMb: 500 }, 3)).toEqual([0, 0, 10]);
});

test("an actor's home does not give it the thread that is kept clear of its runs", async () => {
  let onWaiting: (resume: () => void) => void;
  const query = () => new Promise<void>((resume) => onWaiting(resume));
  const host = offering({ wait: { action: "wait", input: z.unknown(), query } });
  const { runtime } = await setUp({}, { threads: 2, memoryMb: 4000, ...host });
  const park = async (actor: string) => {
    const waiting = new Promise<() => void>((resolve) => {
      onWaiting = resolve;
    });
    const run = runtime.run({ code: `import { wait } from "safeworld:host"; await wait()`, actor });
    const resume = await waiting;
    return () => Promise.all([run, resume()]);
  };
  const round = async (actors: string[]) => {
    for (const actor of actors) await runtime.run({ code: IS_REUSED, actor });
  };
  // While the first thread is taken, the second becomes every actor's home.
  const freeFirst = await park("first");
  await round([...ACTORS, ...ACTORS]);
  const freeSecond = await park("second");
  await freeFirst();
  const end = await park("actor-0");
  await freeSecond();
  await round(ACTORS.slice(1));
  expect((await runtime.run({ code: IS_REUSED, actor: "actor-0" })).value).toBe(false);
  await end();
});

test("a place goes to another actor only when its own stays away, or its runtime closes", () => {
  const regulars = new Regulars(2 * REGULAR.isolateMb);
  const round = (actors, now) => actors.filter((actor) => regulars.visit(actor, "thread", now));
  expect(round(ACTORS, 0)).toEqual([]);
  expect(round(ACTORS, 1)).toEqual(["actor-0", "actor-1"]);
  expect(round(ACTORS.slice(1), REGULAR.awayMs)).toEqual(["actor-1"]);
  expect(round(ACTORS.slice(1), REGULAR.awayMs + 1)).toEqual(["actor-1", "actor-2"]);
  expect([regulars.homeOf("actor-2"), regulars.visit("actor-2", "another", 0)]).toEqual(["thread", false]);
  regulars.forget("actor-2");
  expect(round(ACTORS.slice(3), REGULAR.awayMs + 2)).toEqual(["actor-3"]);
});
