import fs from "node:fs";
import { SafeworldError } from "../protocol/errors.ts";
import { packageFile } from "../util/package.ts";

let isInPlace = false;

/** Every way of starting a sandbox begins here. */
export function checkInstallation(): void {
  if (process.platform === "win32") {
    const why = "a folder cannot be flushed there, so no commit would be safe";
    const message = `safeworld does not run on Windows itself: ${why}. Run it in WSL 2, on a folder of the Linux filesystem.`;
    throw new SafeworldError("SANDBOX_UNAVAILABLE", message);
  }
  // The sandbox is another program, made of files that a bundler does not carry along.
  isInPlace ||= fs.existsSync(packageFile("dist/sandbox/process.cjs"));
  if (isInPlace) return;
  const remedy = "Leave it out of your bundle (for esbuild: --external:safeworld), and install it beside the bundle.";
  throw new SafeworldError("SANDBOX_UNAVAILABLE", `safeworld cannot find its own files. ${remedy}`);
}
