import { messageOf } from "../../protocol/errors.ts";
import type { FileToolCall, FileToolInputs } from "../../protocol/tool-calls.ts";
import { ls, read } from "./tools/files.ts";
import { type Image, imageAt } from "./tools/images.ts";
import { whyMissing } from "./tools/paths.ts";

const TOOLS: { [Name in keyof FileToolInputs]: (input: FileToolInputs[Name]) => string | Promise<string> } = {
  read,
  ls,
  // The diff, glob and ignore packages are set up only for the tools that use them.
  write: async (input) => (await import("./tools/write.ts")).write(input),
  edit: async (input) => (await import("./tools/edit.ts")).edit(input),
  grep: async (input) => (await import("./tools/grep.ts")).grep(input),
  find: async (input) => (await import("./tools/find.ts")).find(input),
};

/** A model's mistake is an answer, not a crash: an unclean end would cost the isolate. */
export default async function runTool<Name extends keyof FileToolInputs>(
  call: FileToolCall<Name>,
): Promise<{ ok: boolean; text: string; image?: Image }> {
  const { path = "" } = call.input;
  try {
    const image = call.tool === "read" ? imageAt(path) : undefined;
    if (image) return { ok: true, text: `[${path} is an image (${image.mediaType}).]`, image };
    return { ok: true, text: await TOOLS[call.tool](call.input) };
  } catch (error) {
    const cause = (error as NodeJS.ErrnoException).code === "ENOENT" ? whyMissing(path) : undefined;
    return { ok: false, text: cause ? `${messageOf(error)}\n${cause}` : messageOf(error) };
  }
}
