// The one model client. The AI SDK loads with the first request, so importing this file is cheap.
import type { Model } from "./providers.ts";
import type { Completion, Settings } from "./types.ts";

export { grantModel } from "./grant.ts";
export { type Model, resolveModel } from "./providers.ts";
export { fillIn } from "./template.ts";

/** One question, with no tools and no history. A failure is a value: `MODEL_ERROR`, `TIMEOUT` or `ABORTED`. */
export async function prompt(model: Model, text: string, settings: Settings = {}): Promise<Completion> {
  const { request } = await import("./request.ts");
  return request(model, { ...settings, messages: [{ role: "user", content: text }] });
}
