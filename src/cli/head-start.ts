import fs from "node:fs";
import { parseArgs } from "node:util";
import { type HeadStart, startAhead } from "../api/head-start.ts";

/** With one of these, the command needs no sandbox here, or another than the default one. */
const OTHER_SANDBOX = ["help", "h", "queue", "bubblewrap", "packages", "mount"];

/** Bundled apart from the rest of the command, which loads while the sandbox starts. A wrong guess costs only time. */
export function guessSandbox(): HeadStart | undefined {
  const { values, positionals } = parseArgs({ options: { root: { type: "string" } }, strict: false });
  if (!positionals.includes("run") || OTHER_SANDBOX.some((name) => name in values)) return undefined;
  try {
    return startAhead(fs.realpathSync.native(`${values.root ?? "."}`));
  } catch {
    // The command meets the same error next, and reports it.
    return undefined;
  }
}
