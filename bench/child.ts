// The far end of `inChild`.
import { messageOf } from "../src/protocol/errors.ts";
import type { Reply } from "./measure.ts";

async function answer(): Promise<Reply> {
  const { file, name, args } = JSON.parse(process.argv[2] ?? "");
  try {
    return { result: await (await import(`./${file}`))[name](...args) };
  } catch (error) {
    return { reason: messageOf(error) };
  }
}

// The parent ends this process when it has the reply. Until then, this listener keeps it alive.
process.on("disconnect", () => process.exit());
process.send?.(await answer());
