#!/usr/bin/env node
// Not bundled, and written so that an old Node can parse it and say what is needed.
import module from "node:module";

/** The build fills this in. */
declare const NODE_MAJORS: string[];

if (NODE_MAJORS.some((major) => process.version.startsWith(`v${major}.`))) {
  const require = module.createRequire(import.meta.url);
  const headStart = require("./head-start.cjs").guessSandbox();
  module.enableCompileCache();
  require("./cli.cjs").main(headStart);
} else {
  const message = `safeworld needs Node ${NODE_MAJORS.join(" or ")}, and this is ${process.version}. Upgrade, or run \`npm install node@24\` beside it and start it with npx.`;
  if (process.argv.includes("--json")) {
    console.log(JSON.stringify({ ok: false, error: { code: "SANDBOX_UNAVAILABLE", message } }));
  } else console.error(message);
  process.exitCode = 1;
}
