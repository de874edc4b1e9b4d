import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { onTestFinished } from "vitest";

/** A real folder that holds `files` and is removed when the test ends. A name ending in `/` is an empty folder. */
export function folder(files = {}) {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "safeworld-test-")));
  onTestFinished(() => fs.rmSync(root, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(root, name);
    fs.mkdirSync(name.endsWith("/") ? file : path.dirname(file), { recursive: true });
    if (!name.endsWith("/")) fs.writeFileSync(file, content);
  }
  return root;
}

/** A `folder` of executable files, to put on `PATH`. */
export function programFolder(programs) {
  const root = folder(programs);
  for (const name of Object.keys(programs)) fs.chmodSync(path.join(root, name), 0o755);
  return root;
}

/** Every entry under `root`, with its mode and its bytes or target: equal snapshots mean equal trees. */
export function snapshot(root, under = "", entries = {}, files = fs) {
  for (const name of files.readdirSync(path.join(root, under)).sort()) {
    const relative = path.join(under, name);
    const file = path.join(root, relative);
    const stats = files.lstatSync(file);
    const mode = (stats.mode & 0o7777).toString(8);
    if (stats.isSymbolicLink()) entries[relative] = `link to ${files.readlinkSync(file)}`;
    else if (stats.isFile()) entries[relative] = `${mode} ${files.readFileSync(file, "latin1")}`;
    else if (!stats.isDirectory()) entries[relative] = `${mode} special`;
    else {
      entries[relative] = `${mode} folder`;
      snapshot(root, relative, entries, files);
    }
  }
  return entries;
}
