import { expect, test } from "vitest";
import { snapshot } from "../support/folders.ts";
import { ignoreCaseIn } from "../support/ignored-case.ts";
import { dir, moved, setUp } from "./support.ts";

/** A plan for a workspace in which, from then on, every spelling of a name reaches the same file. */
function ignoringCase(tree, wanted) {
  const world = setUp(tree);
  const id = world.propose(wanted);
  ignoreCaseIn(world.root);
  return { ...world, id };
}

const TREE = { a: "a", "d/f": "f", z: "z" };
const RENAMES = { a: null, A: moved("a"), d: null, "d/f": null, D: dir(), "D/f": moved("d/f") };

test("two new names that differ only in case are refused, and neither is left", async () => {
  const { plans, id, root } = ignoringCase({}, { Name: "1", name: "2" });
  expect((await plans.commit(id)).error.message).toBe(
    "The plan changes both Name and name, which are one name here. The files are as they were.",
  );
  expect(snapshot(root)).toEqual({});
});

test("a new file does not overwrite one that is spelt differently", async () => {
  const { plans, id, read } = ignoringCase({ readme: "mine" }, { README: "new" });
  expect((await plans.commit(id)).error.code).toBe("PLAN_STALE");
  expect(read("readme")).toBe("mine");
});

test("a rename that only changes case is committed and undone", async () => {
  const { plans, id, root } = ignoringCase(TREE, RENAMES);
  const before = snapshot(root);
  expect((await plans.commit(id)).error).toBeNull();
  expect((await plans.undo(id)).error).toBeNull();
  expect(snapshot(root)).toEqual(before);
});

test("rolling such a rename back loses no file", async () => {
  const { plans, id, root, write } = ignoringCase(TREE, { ...RENAMES, z: "new" });
  const before = snapshot(root);
  const onProgress = ({ phase, done }) => phase === "applying" && done === 1 && write("z", "mine");
  expect((await plans.commit(id, { onProgress })).error.code).toBe("PLAN_STALE");
  expect(snapshot(root)).toEqual({ ...before, z: "644 mine" });
});
