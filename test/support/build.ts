import { execFileSync } from "node:child_process";

// The sandbox process, the guest's modules and the command all run from dist/.
export default function build() {
  execFileSync(process.execPath, ["scripts/build.mjs"], { stdio: "inherit" });
}
