import fs from "node:fs";
import { SafeworldError } from "../protocol/errors.ts";
import { packageFile } from "../util/package.ts";

let isInPlace = false;

/** The sandbox is another program, made of files that a bundler does not carry along. */
export function requireUnbundled(): void {
  isInPlace ||= fs.existsSync(packageFile("dist/sandbox/process.cjs"));
  if (isInPlace) return;
  const remedy = "Leave it out of your bundle (for esbuild: --external:safeworld), and install it beside the bundle.";
  throw new SafeworldError("SANDBOX_UNAVAILABLE", `safeworld cannot find its own files. ${remedy}`);
}
