import { execFileSync } from "node:child_process";
import { type Browser, chromium } from "playwright-core";

/** The `chromium` on `PATH`, or the one in `CHROMIUM`. */
export function launchChromium(): Promise<Browser> {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
