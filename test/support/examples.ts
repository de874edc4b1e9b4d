import fs from "node:fs";
import path from "node:path";
import { folder } from "./folders.ts";

/** The fenced blocks of one language in one of our pages. */
export function codeBlocks(page, language) {
  const fence = new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, "gms");
  return Array.from(fs.readFileSync(page, "utf8").matchAll(fence), ([, code]) => code);
}

/** A scratch copy of the example workspace. */
export function shop() {
  const root = path.join(folder(), "shop");
  fs.cpSync("examples/shop", root, { recursive: true });
  return root;
}
