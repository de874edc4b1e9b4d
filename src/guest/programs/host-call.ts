import { mark } from "../../protocol/data.ts";
import { callHost } from "../kernel/host-functions.ts";
import { fillingOf } from "../kernel/later.ts";

const PLANNED =
  "It is in the plan, and happens when a person commits that. It has no result until then. Do not repeat it.";

/** One call that a model makes to a server's tool. */
export default async function main({ name, input }: { name: string; input: unknown }): Promise<object> {
  try {
    const result = await callHost(name, input);
    if (fillingOf(result)) return { ok: true, text: PLANNED };
    const text = typeof result === "string" ? result : JSON.stringify(mark(result).data);
    return { ok: true, text: text || "(no output)" };
  } catch (error) {
    return { ok: false, text: (error as Error).message };
  }
}
