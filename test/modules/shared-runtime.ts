import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { afterAll } from "vitest";
import { createRuntime } from "../../src/index.ts";

/** One runtime for a file of small cases. `write` puts a case's files in a new folder, and gives its script's path. */
export async function sharedRuntime(options = {}) {
  const base = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "safeworld-test-")));
  const root = path.join(base, "workspace");
  fs.mkdirSync(root);
  const runtime = await createRuntime({ root, state: path.join(base, "state"), ...options });
  afterAll(async () => {
    await runtime.close();
    fs.rmSync(base, { recursive: true });
  });

  let cases = 0;
  /** The first file is the script. A content of `{ linkTo }` makes a symlink. */
  function write(files) {
    const folder = `case-${++cases}`;
    for (const [name, content] of Object.entries(files)) {
      const file = path.join(root, folder, name);
      fs.mkdirSync(path.dirname(file), { recursive: true });
      if (content.linkTo) fs.symlinkSync(content.linkTo, file);
      else fs.writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content));
    }
    return `${folder}/${Object.keys(files)[0]}`;
  }
  return { runtime, root, write };
}
