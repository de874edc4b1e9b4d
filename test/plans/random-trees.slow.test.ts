import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { folder, snapshot } from "../support/folders.ts";
import { changesTo, dir, file, link, moved, plant, setUp } from "./support.ts";

const CONTENTS = ["", "one\n", "one\ntwo", "one\r\ntwo\r\n", "\0\x01binary", "\ufeffthree\n"];
const leaf = fc.oneof(
  {
    weight: 5,
    arbitrary: fc
      .tuple(fc.constantFrom(...CONTENTS), fc.constantFrom(0o644, 0o644, 0o755))
      .map((made) => file(...made)),
  },
  fc.constantFrom("x", "../b/x").map(link),
);
const level = (inner) => fc.dictionary(fc.constantFrom("a", "b", "c d", 'é"\n'), inner, { noNullPrototype: true });
const tree = level(fc.oneof(leaf, level(fc.oneof(leaf, level(leaf))))).map((nested) => flatten(nested));

function flatten(nested, under = "") {
  return Object.assign(
    {},
    ...Object.entries(nested).map(([name, entry]) =>
      entry.type ? { [under + name]: entry } : { [under + name]: dir(), ...flatten(entry, `${under}${name}/`) },
    ),
  );
}

/** What turns `before` into `after`, by renames wherever the bytes allow. */
function difference(before, after, renames) {
  const wanted = Object.fromEntries(Object.keys(before).map((name) => [name, null]));
  const free = Object.keys(before).filter((name) => before[name].digest && before[name].digest !== after[name]?.digest);
  for (const [name, entry] of Object.entries(after)) {
    const at =
      renames && entry.digest !== before[name]?.digest
        ? free.findIndex((old) => before[old].digest === entry.digest)
        : -1;
    wanted[name] = at < 0 ? entry : moved(free.splice(at, 1)[0], entry.mode);
  }
  return wanted;
}

const pictureOf = (entries) => snapshot(plant(folder(), entries));

function forAll(numRuns, ...rest) {
  const check = rest.pop();
  const world = setUp();
  const property = fc.asyncProperty(tree, tree, fc.boolean(), ...rest, (before, after, renames, ...more) => {
    for (const name of fs.readdirSync(world.root)) fs.rmSync(path.join(world.root, name), { recursive: true });
    plant(world.root, before);
    const workbench = world.bench();
    const id = world.propose(difference(before, after, renames), { workbench });
    fc.pre(id !== undefined);
    return check({ ...world, id, before, after, workbench }, ...more);
  });
  return fc.assert(property, { seed: 7, numRuns: Number(process.env.RUNS ?? numRuns) });
}

test("a commit turns any tree into any other, and an undo puts back every byte and mode", () =>
  forAll(40, async ({ plans, root, id, before, after }) => {
    expect((await plans.commit(id)).error).toBeNull();
    expect(snapshot(root)).toEqual(pictureOf(after));
    expect((await plans.undo(id)).error).toBeNull();
    expect(snapshot(root)).toEqual(pictureOf(before));
  }));

test("whichever step is rejected, the rest can be committed and holds just the other steps", () =>
  forAll(30, fc.nat(), async ({ plans, id }, pick) => {
    const { operations } = await plans.show(id);
    const { plan, rejected, dependents } = await plans.reject(id, (pick % operations.length) + 1, { because: "no" });
    const dropped = new Set([...rejected, ...dependents].map(({ n }) => n));
    const steps = (list) => list.map(({ kind, path }) => `${kind} ${path}`);
    expect(steps(plan?.operations ?? [])).toEqual(steps(operations.filter(({ n }) => !dropped.has(n))));
    if (plan) expect((await plans.commit(plan.id)).error).toBeNull();
  }));

test("after an older plan is committed, the newer work still leads to the same tree", () =>
  forAll(30, tree, async ({ plans, root, id, before, after, workbench }, last) => {
    const later = { ...difference(after, {}), ...difference(before, last, true) };
    workbench.add({ changes: changesTo(root, later) });
    workbench.publish();
    expect((await plans.commit(id)).error).toBeNull();
    const rest = workbench.publish();
    if (rest) expect((await plans.commit(rest.id)).error).toBeNull();
    expect(snapshot(root)).toEqual(pictureOf(last));
  }));

test("git applies a plan's patch to the same files as a commit makes", () =>
  forAll(40, async ({ plans, root, id, after }) => {
    const files = (picture) => Object.entries(picture).filter(([, entry]) => !entry.endsWith(" folder"));
    const input = await plans.patch(id);
    // Git knows nothing of empty folders.
    execFileSync("find", [".", "-mindepth", "1", "-type", "d", "-empty", "-delete"], { cwd: root });
    execFileSync("git", ["apply", "--allow-empty"], { cwd: root, input, stdio: "pipe" });
    expect(files(snapshot(root))).toEqual(files(pictureOf(after)));
  }));
