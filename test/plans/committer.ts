// A committer in a process of its own, which kills itself just before its nth change to a disk or to the ledger.
import fs from "node:fs";
import { DatabaseSync } from "node:sqlite";
import * as z from "zod/mini";
import { openEnvironment } from "./environment.ts";

const { root, state, method, id, dieAt, uid, groups = [], hangAt, lower = [] } = JSON.parse(process.argv[2]);
const die = () => process.kill(process.pid, "SIGKILL");

let steps = 0;
function watch(owner, name, isStep = (..._) => true) {
  const real = owner[name];
  owner[name] = function (...args) {
    if (isStep(...args) && ++steps === dieAt) die();
    return real.apply(this, args);
  };
}

if (uid !== undefined) {
  process.setgroups(groups);
  process.setgid(uid);
  process.setuid(uid);
}
const functions = {
  reserve: { action: "reserve", input: z.any(), effect: () => "ticket-1" },
  send: { action: "send", input: z.any(), effect: die },
};
const { plans } = openEnvironment({ root, state, functions });
// As on an overlay filesystem, whose mount would end with this process.
const { renameSync } = fs;
fs.renameSync = (from, to) => {
  if (lower.some((name) => from === `${root}/${name}`)) throw Object.assign(new Error("EXDEV"), { code: "EXDEV" });
  renameSync(from, to);
};
for (const name of ["link", "symlink", "rename", "unlink", "mkdir", "rmdir", "chmod", "fchmod", "ftruncate", "futimes"])
  watch(fs, `${name}Sync`);
// The kernel may stop short of all the bytes, so a kill after the first half of each write tears it.
const { writeSync } = fs;
const halves = new WeakSet();
fs.writeSync = (file, bytes, offset, length, at) => {
  const isRest = halves.has(bytes);
  halves.add(bytes);
  return writeSync(file, bytes, offset, isRest ? length : Math.ceil(length / 2), at);
};
watch(fs, "writeSync");
watch(fs, "unlink");
// Both sides of each of the journal's transactions.
watch(DatabaseSync.prototype, "exec", (sql) => sql.includes("synchronous"));

function onProgress({ phase, done }) {
  if (phase !== hangAt || done !== 1) return;
  writeSync(1, "waiting\n");
  fs.readSync(0, Buffer.alloc(1));
}
console.log(JSON.stringify(await plans[method](id, { onProgress })));
