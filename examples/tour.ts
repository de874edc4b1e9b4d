// `npm start`: the main job, on a scratch copy of shop/.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { styleText } from "node:util";

const project = path.join(import.meta.dirname, "..");
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "safeworld-tour-"));
const root = path.join(scratch, "shop");

function command(args: string[]): string[] {
  return [path.join(project, "dist/bin.js"), ...args, "--state", path.join(scratch, "state")];
}

function step(comment: string, ...args: string[]): void {
  console.log(`\n${styleText("dim", `# ${comment}`)}\n${styleText("bold", `$ safeworld ${args.join(" ")}`)}`);
  execFileSync(process.execPath, command(args), { cwd: root, stdio: ["ignore", "inherit", "inherit"] });
}

function contents(): string {
  const files = fs.readdirSync(root, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map(({ parentPath, name }) => path.join(parentPath, name)).sort();
  return JSON.stringify(paths.map((file) => [file, fs.readFileSync(file, "utf8")]));
}

execFileSync(process.execPath, [path.join(project, "scripts/build.mjs")], { stdio: "inherit" });
try {
  fs.cpSync(path.join(import.meta.dirname, "shop"), root, { recursive: true });
  const original = contents();
  const compare = (): void =>
    console.log(styleText("cyan", `\nThe folder ${contents() === original ? "is as it was" : "has changed"}.`));

  step("Run a script in the sandbox", "run", "rename.mjs");
  compare();
  const plan: string = JSON.parse(
    execFileSync(process.execPath, command(["show", "--json"]), { cwd: root, encoding: "utf8" }),
  ).id;
  step("Read what it would change", "show", plan);
  step("Apply that", "commit", plan);
  compare();
  step("Put everything back", "undo", plan);
  compare();
} finally {
  fs.rmSync(scratch, { recursive: true });
}
