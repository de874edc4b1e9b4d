import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { watchDiskCalls } from "../support/disk-calls.ts";
import { folder, snapshot } from "../support/folders.ts";
import { dir, file, link, moved, rollBackAfter, setUp, sh } from "./support.ts";

const aclOf = (root, name) => sh(root, `getfacl -cnE '${name}'`).trim().split("\n").join(" ");
const replacement = (...args) => ({ ...file(...args), replaces: true });

/** Every entry with its mode, bytes, time, owner, ACLs and extended attributes. */
function picture(root) {
  const entries = Object.entries(snapshot(root)).map(([name, text]) => {
    const { uid, gid, mtimeMs } = fs.lstatSync(path.join(root, name));
    return [name, `${text} ${uid}:${gid} ${text.endsWith("folder") ? "" : Math.round(mtimeMs)}`];
  });
  const attributes = sh(root, "getfattr -RhP -d -m - -e hex .").split("\n\n");
  return { entries, attributes: attributes.map((lines) => lines.split("\n").sort().join(" ")).sort() };
}

const LONG = `é\\n\n${"x".repeat(120)}`;
const PRIVATE = "user::rw- user:1234:rw- group::--- mask::rw- other::---";

test("an undo or a rollback brings back ACLs, extended attributes and times, and adds no inherited ACL", async () => {
  const tree = { edited: "1", gone: "2", swapped: "3", plain: "4", [LONG]: "5", "d/in": "6", "bare/in": "7" };
  const world = setUp({ ...tree, pointer: link("gone") });
  sh(
    world.root,
    `chmod 600 edited gone swapped d/in; chmod 700 d; chmod 640 plain; ln gone twin
     setfacl -m u:1234:rw edited gone swapped d/in; setfacl -m u:1234:rwx,d:g:77:rx d
     setfattr -n user.bytes -v 0x00ff0a3d edited gone swapped d d/in é*
     touch -h -d 2001-02-03 * */in; setfacl -d -m u:999:rwx .`,
  );
  const before = picture(world.root);
  const deletions = ["gone", "twin", "plain", LONG, "d", "d/in", "bare", "bare/in", "pointer"].map((name) => [
    name,
    null,
  ]);
  const wanted = { ...Object.fromEntries(deletions), edited: file("new", 0o660), swapped: replacement("new", 0o660) };
  await rollBackAfter(world, { ...wanted, pointer: link("gone") });
  expect(picture(world.root)).toEqual(before);

  const id = world.propose(wanted);
  expect(await world.plans.commit(id)).not.toHaveProperty("notes");
  expect(["edited", "swapped"].map((name) => aclOf(world.root, name))).toEqual([PRIVATE, PRIVATE]);
  expect(await world.plans.undo(id)).toMatchObject({ ok: true });
  expect(picture(world.root)).toEqual(before);
  expect(fs.statSync(path.join(world.root, "d")).mtime.getFullYear()).toBe(2001);
});

test("a file with other hard links is replaced by one with its ACL, and a moved folder keeps its own", async () => {
  const world = setUp({ linked: file("1", 0o600), old: dir(0o700), "old/a": "a" });
  sh(world.root, `ln linked ${folder()}/other; setfacl -m u:1234:rw linked; setfacl -m u:1234:rx,d:u:1234:r old`);
  const folderAcl = aclOf(world.root, "old");
  const move = { old: null, "old/a": null, new: dir(0o750), "new/a": moved("old/a"), "new/b": "b" };
  await world.plans.commit(world.propose({ linked: file("2", 0o660), ...move }));
  expect(["linked", "new", "new/b"].map((name) => aclOf(world.root, name))).toEqual([
    PRIVATE,
    folderAcl,
    "user::rw- user:1234:r-- group::--- mask::r-- other::---",
  ]);
});

test("a new entry is held to its own folder's default ACL, and gets no other's", async () => {
  const world = setUp({ strict: dir(), open: dir(), "open/plain": dir() });
  sh(world.root, "setfacl -d -m o::---,g::--- strict; setfacl -d -m u:1234:rwx open");
  const made = { "strict/a": "a", "strict/d": dir(), "strict/d/b": "b", "open/c": "c", "open/plain/e": "e" };
  await world.plans.commit(world.propose({ ...made, "open/plain": dir(0o750) }));
  expect(snapshot(world.root)).toMatchObject({ "strict/a": "600 a", "strict/d": "700 folder", "strict/d/b": "600 b" });
  expect(aclOf(world.root, "open/c")).toBe("user::rw- user:1234:rwx group::r-x mask::r-- other::r--");
  expect(aclOf(world.root, "open/plain/e")).toBe("user::rw- group::r-- other::r--");
});

test("the mask of an ACL that cannot be carried over does not become the group's rights", async () => {
  const world = setUp({ empty: dir(0o700) });
  sh(world.root, "setfacl -m u:1234:rwx empty");
  const { notes } = await world.plans.commit(world.propose({ empty: null, renamed: dir(0o770) }));
  expect(snapshot(world.root)).toEqual({ renamed: "700 folder" });
  expect(notes).toEqual([expect.stringMatching(/group has no more access .* renamed/)]);
});

test("without tar to read an ACL, its mask does not become the group's rights", async () => {
  const world = setUp({ a: file("a", 0o600), b: "b" });
  sh(world.root, "setfacl -m u:1234:rw a");
  vi.doMock("node:child_process", async (original) => {
    const { spawn } = await original();
    return { spawn: (_, ...rest) => spawn("/no/such/tar", ...rest) };
  });
  vi.resetModules();
  onTestFinished(() => vi.doUnmock("node:child_process"));
  const id = world.propose({ a: null, b: null });
  await world.plans.commit(id);
  expect((await world.plans.undo(id)).notes).toEqual([expect.stringMatching(/to a, since .* GNU tar/)]);
  expect(snapshot(world.root)).toEqual({ a: "600 a", b: "644 b" });
});

test("at no moment of a commit, a rollback or an undo can others read what they may not before or after", async () => {
  const world = setUp({
    closing: "public",
    opening: file("SECRET", 0o600),
    swapped: file("SECRET", 0o600),
    doomed: dir(0o700),
    "doomed/a": "SECRET",
    shutting: dir(),
    clearing: dir(0o700),
    "clearing/a": "SECRET",
  });
  const wanted = {
    closing: file("SECRET", 0o600),
    opening: "public",
    swapped: replacement("SECRET 2", 0o600),
    doomed: null,
    "doomed/a": null,
    shutting: dir(0o700),
    "shutting/a": "SECRET",
    clearing: dir(),
    "clearing/a": null,
    vault: dir(0o700),
    "vault/a": "SECRET",
  };
  const exposed = new Set();
  const look = (at) => {
    for (const name of fs.readdirSync(at).map((name) => path.join(at, name))) {
      const stats = fs.lstatSync(name);
      if (stats.isDirectory() && stats.mode & 0o011) look(name);
      if (stats.isFile() && stats.mode & 0o044 && fs.readFileSync(name, "utf8").includes("SECRET")) exposed.add(name);
    }
  };
  let calls = 0;
  watchDiskCalls(() => ++calls && look(world.root));
  await rollBackAfter(world, wanted);
  const id = world.propose(wanted);
  // This rollback finds the folders with their new modes.
  vi.spyOn(world.ledger.commits, "saveCommit").mockImplementationOnce(() => {
    throw new Error("The disk is full");
  });
  expect((await world.plans.commit(id)).error.code).toBe("COMMIT_FAILED");
  expect([(await world.plans.commit(id)).error, (await world.plans.undo(id)).error]).toEqual([null, null]);
  expect([[...exposed], calls > 100]).toEqual([[], true]);
});

test.each([
  ["deleted", null],
  ["overwritten", file(Buffer.alloc(3_000_000, "x"))],
])("a sparse file that was %s gets its holes back", async (_, entry) => {
  const world = setUp();
  sh(world.root, "truncate -s 3000000 image; printf data | dd of=image bs=1 seek=1500000 conv=notrunc status=none");
  const image = path.join(world.root, "image");
  const [bytes, { blocks }] = [fs.readFileSync(image), fs.statSync(image)];
  const id = world.propose({ image: entry });
  await world.plans.commit(id);
  await world.plans.undo(id);
  expect([fs.readFileSync(image).equals(bytes), fs.statSync(image).blocks]).toEqual([true, blocks]);
});

test("a private folder that someone has since made for all to read is a changed target", async () => {
  const { root, plans, propose } = setUp();
  const id = propose({ d: dir(0o700), "d/key": "private" });
  fs.mkdirSync(`${root}/d`);
  fs.chmodSync(`${root}/d`, 0o755);
  expect((await plans.revalidate(id)).changedTargets).toEqual(["d"]);
  fs.chmodSync(`${root}/d`, 0o700);
  expect((await plans.commit(id)).error).toBeNull();
});
