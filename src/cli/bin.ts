#!/usr/bin/env node
// Not bundled, and written so that an old Node can parse it and say what is needed.
import module from "node:module";

if (/^v(24|26)\./.test(process.version)) {
  const require = module.createRequire(import.meta.url);
  const headStart = require("./head-start.cjs").guessSandbox();
  module.enableCompileCache();
  require("./cli.cjs").main(headStart);
} else {
  const message = `safeworld needs Node 24 or 26, and this is ${process.version}. Upgrade, or run \`npm install node@24\` beside it and start it with npx.`;
  if (process.argv.includes("--json")) {
    console.log(JSON.stringify({ ok: false, error: { code: "SANDBOX_UNAVAILABLE", message } }));
  } else console.error(message);
  process.exitCode = 1;
}
