import { expect, test } from "vitest";
import { folder } from "../support/folders.ts";
import { ignoreCaseIn } from "../support/ignored-case.ts";
import { at, open } from "./support.ts";

function onSuchADisk() {
  const root = folder({ "a.txt": "a", "d/f": "f", é: "accent" });
  ignoreCaseIn(root);
  return open(root);
}

test.each([
  ["a.txt", "A.txt", ["A.txt", "a.txt"]],
  ["d", "D", ["D", "D/f", "d", "d/f"]],
  ["é", "É", ["É", "é"]],
])("where the disk ignores case, a rename of %s to %s is a move and loses nothing", (from, to, changed) => {
  const run = onSuchADisk();
  expect(run.move(from, to)).toBeUndefined();
  const changes = run.changes();
  expect(Object.keys(changes).sort()).toEqual(changed);
  expect(changes[to]).toMatchObject({ before: null, after: expect.anything() });
});

test("a file that is deleted, and written again under another spelling, is in the plan", () => {
  const run = onSuchADisk();
  run.unlink(at("a.txt"));
  run.put("A.txt", "a");
  expect(run.changes()).toMatchObject({ "a.txt": { after: null }, "A.txt": { before: null, after: { size: 1 } } });
});

test.each([false, true])("every spelling reaches the one file, under its real name (listed first: %s)", (isListed) => {
  const run = onSuchADisk();
  if (isListed) run.names();
  run.append("D/F", "1");
  run.append("d/f", "2");
  expect(run.text("d/F")).toBe("f12");
  expect(Object.keys(run.changes())).toEqual(["d/f"]);
});
