// A bounded soak, outside `npm test`. It prints what it measured, and exits with 1 if a promise was broken.
import { execFileSync } from "node:child_process";

execFileSync(process.execPath, ["scripts/build.mjs"], { stdio: "inherit" });

const PARTS = {
  soak: async () => (await import("./soak.ts")).soak(),
  storm: async () => (await import("./storm.ts")).storm(),
  agents: async () => (await import("./agents.ts")).retryingAgents(),
  tenants: async () => (await import("./tenants.ts")).tenants(),
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
for (const name of chosen) {
  const { ok, ...measured } = await PARTS[name]();
  console.log(`${name}: ${ok ? "ok" : "FAILED"}`, measured);
  if (!ok) process.exitCode = 1;
}
