import { hash } from "node:crypto";
import fs from "node:fs";
import { packageFile } from "../util/package.ts";

/** The page as one document, with a content policy that lets it run its own script and talk to its own server. */
export function loadDocument(): { html: string; policy: string } {
  const [script, style] = ["main.js", "style.css"].map((name) =>
    fs.readFileSync(packageFile("dist/review", name), "utf8"),
  );
  const only = (source = ""): string => `'sha256-${hash("sha256", source, "base64")}'`;
  return {
    html: `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>safeworld review</title>
<link rel="icon" href="data:,">
<style>${style}</style>
<script type="module">${script}</script>
</html>`,
    policy: [
      "default-src 'none'",
      `script-src ${only(script)}`,
      `style-src ${only(style)}`,
      "connect-src 'self'",
      "img-src data:",
      "base-uri 'none'",
      "form-action 'none'",
      "frame-ancestors 'none'",
      "require-trusted-types-for 'script'",
    ].join("; "),
  };
}
