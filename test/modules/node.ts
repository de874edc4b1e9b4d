import { execFile } from "node:child_process";

/** Runs a script under plain Node, with the real path of `root` in its output put as a guest sees it. */
export function underNode(root, file, { args = [], stdin = "" } = {}) {
  return new Promise((resolve) => {
    const asGuest = (text) => text.replaceAll(root, "/workspace");
    const child = execFile(
      process.execPath,
      ["--no-warnings", file, ...args],
      { cwd: root, env: { TZ: "UTC" } },
      (_error, stdout, stderr) =>
        resolve({ exitCode: child.exitCode, stdout: asGuest(stdout), stderr: asGuest(stderr) }),
    );
    child.stdin.on("error", () => {}).end(stdin);
  });
}
