import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { createRuntime } from "../../dist/index.js";

/** Runs `work` with the built library, on a scratch workspace. */
export async function withRuntime(work) {
  const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "safeworld-stress-")));
  const root = path.join(scratch, "workspace");
  fs.mkdirSync(path.join(root, ".git"), { recursive: true });
  fs.writeFileSync(path.join(root, "data.txt"), "twelve bytes");
  try {
    await using runtime = await createRuntime({ root, state: path.join(scratch, "state") });
    return await work(runtime, root);
  } finally {
    fs.rmSync(scratch, { recursive: true });
  }
}
