import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished } from "vitest";
import { createGate } from "../../src/gate/index.ts";
import { digestOf } from "../../src/util/digest.ts";
import { UnsavedBodies } from "../../src/workbench/unsaved-bodies.ts";
import { Workbench } from "../../src/workbench/workbench.ts";
import { folder } from "../support/folders.ts";
import { openEnvironment } from "./environment.ts";

export function file(content, mode = 0o644) {
  const bytes = Buffer.from(content);
  const body = { digest: digestOf(bytes), size: bytes.length };
  return { type: "file", mode, ...body, parts: bytes.length > 0 ? [body] : [], bytes };
}
export const dir = (mode = 0o755) => ({ type: "directory", mode });
export const link = (target) => ({ type: "symlink", target });
/** The file that the disk has at `from`. */
export const moved = (from, mode?) => ({ from, mode });

/** The file that held `old` at `from`, with `text` added. */
export function appended(from, old, text, mode?) {
  const [{ parts }, added] = [file(old), file(text)];
  return { ...file(old + text, mode), parts: [{ ...parts[0], path: from }, ...added.parts], bytes: added.bytes };
}

export function effect(name, input = {}) {
  return { key: randomUUID(), name, action: name, resource: "", input };
}

function seen(root, name) {
  for (let parent = path.dirname(name); parent !== "."; parent = path.dirname(parent)) {
    if (seen(root, parent)?.type !== "directory") return null;
  }
  const at = path.join(root, name);
  const stats = fs.lstatSync(at, { throwIfNoEntry: false });
  if (!stats) return null;
  if (stats.isSymbolicLink()) return link(fs.readlinkSync(at));
  if (stats.isDirectory()) return dir(stats.mode & 0o7777);
  const { bytes: _, parts: __, ...entry } = file(fs.readFileSync(at), stats.mode & 0o7777);
  return entry;
}

/** The changes that give each path an entry. Text stands for a file, and null for nothing. */
export function changesTo(root, wanted) {
  return Object.entries(wanted).map(([name, entry]) => {
    const source = entry?.from && seen(root, entry.from);
    const given = source ? { ...source, from: entry.from, mode: entry.mode ?? source.mode } : entry;
    const { renamedFrom, ...after } = typeof given === "string" ? file(given) : (given ?? {});
    return {
      path: name,
      before: seen(root, name),
      after: given === null ? null : after,
      ...(renamedFrom && { renamedFrom }),
    };
  });
}

/** Builds a tree on the disk from entries, parents first. */
export function plant(root, tree) {
  for (const [name, given] of Object.entries(tree)) {
    const entry = typeof given === "string" ? file(given) : given;
    const at = path.join(root, name);
    fs.mkdirSync(entry.type === "directory" ? at : path.dirname(at), { recursive: true });
    if (entry.type === "symlink") fs.symlinkSync(entry.target, at);
    if (entry.type === "file") fs.writeFileSync(at, entry.bytes);
    if (entry.type !== "symlink") fs.chmodSync(at, entry.mode);
  }
  return root;
}

/** It takes the `bytes` of each `file()` as a run's bodies. */
class TestWorkbench extends Workbench {
  #environment;

  constructor(environment, actor) {
    super(environment, { actor, title: "a test" });
    this.#environment = environment;
  }

  add(step) {
    const bodies = new UnsavedBodies(this.#environment.ledger);
    const changes = step.changes?.map((change) => {
      if (this.#environment.keepsBases && change.before?.type === "file") {
        bodies.add(change.before.digest, fs.readFileSync(path.join(this.#environment.root, change.path)));
      }
      if (!change.after?.bytes) return change;
      const { bytes, ...after } = change.after;
      bodies.add(digestOf(bytes), bytes);
      return { ...change, after };
    });
    super.add({ ...step, changes }, bodies);
  }
}

export function setUp(tree = {}, { policy, keepsBases = false, ...options } = {}) {
  const root = options.root ?? plant(folder(), tree);
  const state = options.state ?? folder();
  const environment = openEnvironment({ ...options, root, state, gate: policy && createGate(policy) });
  onTestFinished(() => environment.ledger.close());
  const bench = (actor = "script") => new TestWorkbench({ ...environment, keepsBases }, actor);
  return {
    ...environment,
    bench,
    read: (name) => fs.readFileSync(path.join(root, name), "utf8"),
    write: (name, text) => fs.writeFileSync(path.join(root, name), text),
    /** Publishes one step, and gives the plan's id. */
    propose(wanted, { workbench = bench(), reads = [], ...step } = {}) {
      const digests = reads.map((name) => [name, seen(root, name).digest]);
      workbench.add({ ...step, changes: changesTo(root, wanted), reads: digests });
      return workbench.publish()?.id;
    },
  };
}

export const sh = (cwd, script) => execFileSync("sh", ["-ec", script], { cwd, encoding: "latin1" });

/** The owner, group, mode, ACLs and extended attributes of all that is in a folder. */
export const traitsIn = (root) =>
  sh(root, `all=$(find . -mindepth 1 | sort); stat -c '%n %u:%g %a' $all; getfacl -n $all; getfattr -d $all`);

/** Commits `wanted` and runs `script`. Then one more step fails, which takes the others back. Gives the message. */
export async function rollBackAfter({ root, plans, propose }, wanted, script = "") {
  const last = "ÿ-last";
  const onProgress = ({ phase, done, total }) =>
    phase === "applying" && done === total - 1 && sh(root, `touch ${last}; ${script}`);
  const { error } = await plans.commit(propose({ ...wanted, [last]: "new" }), { onProgress });
  fs.rmSync(path.join(root, last));
  expect(error.code).toBe("PLAN_STALE");
  expect(error.message).not.toMatch("Tidying up failed");
  return error.message;
}

/** A workspace, and changes to it of every kind. */
export const EVERY_KIND = {
  tree: {
    "edit.txt": "old\n",
    "gone/deep.txt": "deep\n",
    left: "left\n",
    right: "right\n",
    "run.sh": "echo\n",
    shape: "a file\n",
    pointer: link("left"),
  },
  wanted: {
    "edit.txt": "new\n",
    gone: null,
    "gone/deep.txt": null,
    left: moved("right"),
    right: moved("left"),
    "run.sh": moved("run.sh", 0o755),
    shape: dir(0o750),
    "shape/inner.txt": "inner\n",
    pointer: link("right"),
  },
};
