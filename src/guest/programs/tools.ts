import { messageOf } from "../../protocol/errors.ts";
import type { FileToolCall, FileToolInputs } from "../../protocol/tool-calls.ts";
import { edit } from "./tools/edit.ts";
import { ls, read, write } from "./tools/files.ts";
import { type Image, imageAt } from "./tools/images.ts";

const TOOLS: { [Name in keyof FileToolInputs]: (input: FileToolInputs[Name]) => string | Promise<string> } = {
  read,
  ls,
  write,
  edit,
  // The glob and ignore packages are set up only for a search.
  grep: async (input) => (await import("./tools/search.ts")).grep(input),
  find: async (input) => (await import("./tools/search.ts")).find(input),
};

/** A model's mistake is an answer, not a crash: an unclean end would cost the isolate. */
export default async function runTool<Name extends keyof FileToolInputs>(
  call: FileToolCall<Name>,
): Promise<{ ok: boolean; text: string; image?: Image }> {
  try {
    const { path = "" } = call.input;
    const image = call.tool === "read" ? imageAt(path) : undefined;
    if (image) return { ok: true, text: `[${path} is an image (${image.mediaType}).]`, image };
    return { ok: true, text: await TOOLS[call.tool](call.input) };
  } catch (error) {
    return { ok: false, text: messageOf(error) };
  }
}
