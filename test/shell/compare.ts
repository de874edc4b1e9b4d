// node test/shell/compare.ts LIST...   after a build. Prints each command on which our shell and bash disagree.
//
// A list has one command a line. ⏎ is a line break, and # starts a comment. A leading ~ says that the order of the
// output's lines is free, and a leading ! that our shell must refuse the command and change nothing.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { snapshot } from "../support/folders.ts";

/** The tool drops white space at the end of the output, so this follows it. */
const END = "␄";

function changes(before, after) {
  const names = [...new Set([...Object.keys(before), ...Object.keys(after)])].sort();
  return Object.fromEntries(
    names.filter((name) => before[name] !== after[name]).map((name) => [name, after[name] ?? null]),
  );
}

/** Gives `{ line, bash, ours }` for each command of a list whose output, status or files differ. */
export async function compare(createRuntime, list) {
  const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "shell-")));
  const [pristine, real, ours] = ["pristine", "real/workspace", "ours"].map((name) => path.join(scratch, name));
  execFileSync("bash", [path.join(import.meta.dirname, "fixture.sh"), pristine]);
  const before = snapshot(pristine);
  const reset = (folder) =>
    execFileSync("bash", [
      "-c",
      'mkdir -p "$2" && chmod -R u+rwx "$2" && find "$2" -mindepth 1 -delete && cp -a "$1/." "$2"',
      "",
      pristine,
      folder,
    ]);
  function collect(folder) {
    const files = changes(before, snapshot(folder));
    if (Object.keys(files).length > 0) reset(folder);
    return files;
  }
  function runReal(command) {
    const env = { HOME: "/tmp", LC_ALL: "C.UTF-8", PATH: "/usr/bin:/bin", TMPDIR: "/tmp", TZ: "UTC" };
    // Through `cat`, so that the output is a pipe, which /dev/stdout can open, and not Node's socket.
    const args = ["-c", 'umask 022; SHLVL=0 bash -c "$0" 2>&1 | cat; exit $PIPESTATUS', command];
    const { stdout, status } = spawnSync("bash", args, {
      cwd: real,
      env,
      encoding: "utf8",
      stdio: ["ignore", "pipe", "ignore"],
    });
    return { output: stdout.replaceAll(real, "/workspace"), status, files: collect(real) };
  }
  async function runOurs(command) {
    const box = await runtime.tools();
    const wrapped = `SHLVL=0 bash -c '${command.replaceAll("'", "'\\''")}'; status=$?; printf ${END}; exit $status`;
    const { text } = await box.tools.find(({ name }) => name === "bash").call({ command: wrapped });
    const plan = box.plan();
    if (plan) await runtime.commit(plan.id, { person: true });
    const [, output, status = 0] = /^(.*?)(?:\n\[Exit status (\d+)\])?$/s.exec(text);
    return { output: output.replace(END, ""), status: Number(status), files: plan ? collect(ours) : {} };
  }

  for (const folder of [real, ours]) reset(folder);
  const runtime = await createRuntime({ root: ours, state: path.join(scratch, "state") });
  const differences = [];
  try {
    for (const line of fs.readFileSync(list, "utf8").split("\n")) {
      if (line === "" || line.startsWith("#")) continue;
      const [, mark, command] = /^(~|!(?! )|)(.*)$/s.exec(line.replaceAll("⏎", "\n"));
      const got = await runOurs(command);
      const want = mark === "!" ? { output: "a refusal", status: 0, files: {} } : runReal(command);
      if (mark === "!" && /is not supported in this shell\./.test(got.output)) got.output = "a refusal";
      else for (const each of [got, want]) if (mark === "~") each.output = each.output.split("\n").sort().join("\n");
      if (JSON.stringify(got) !== JSON.stringify(want)) differences.push({ line, bash: want, ours: got });
    }
  } finally {
    await runtime.close();
    fs.rmSync(scratch, { recursive: true });
  }
  return differences;
}

if (import.meta.main) {
  const { createRuntime } = await import("../../dist/index.js");
  for (const list of process.argv.slice(2)) {
    for (const { line, bash, ours } of await compare(createRuntime, list)) {
      console.log(line);
      for (const key of Object.keys(bash)) {
        const [want, got] = [bash[key], ours[key]].map((value) => JSON.stringify(value));
        const from = Math.max(0, want.split("").findIndex((each, at) => each !== got[at]) - 60);
        if (want !== got)
          console.log(`  bash ${key}: ${want.slice(from, from + 240)}\n  ours ${key}: ${got.slice(from, from + 240)}`);
      }
      process.exitCode = 1;
    }
  }
}
