import { checkModel } from "../gate/derived.ts";
import type { Gate } from "../gate/types.ts";
import { misuse } from "../protocol/errors.ts";
import type { Refusal } from "../protocol/refusals.ts";
import type { Task } from "../run/task.ts";
import { findModel, type Model, resolveModel } from "./providers.ts";

interface ModelChoice {
  /** The caller's choice, which wins. */
  named?: string | object;
  /** A file's own choice. */
  declared?: string;
  /** Shown to a person who is asked. */
  detail?: string;
  signal?: AbortSignal;
}

/** Chooses the task's model and asks the gate about it. Throws `BAD_USAGE` if there is none to choose. */
export async function grantModel<Event>(gate: Gate, task: Task<Event>, choice: ModelChoice): Promise<Model | Refusal> {
  const { named, declared, detail, signal } = choice;
  const model = named === undefined ? findModel(declared ?? "") : resolveModel(named);
  if (!model) {
    const own = declared ? ` Its own '${declared}' is not of the form openai/ID or anthropic/ID.` : "";
    misuse(`${task.actor} needs a model.${own} Name one with --model PROVIDER/ID.`);
  }
  const asked = {
    action: "ai.prompt",
    resource: model.id,
    ...checkModel(gate, task.actor, model.id, named !== undefined),
  };
  const decision = asked.verdict === "prompt" ? await task.ask({ ...asked, detail, signal }) : asked;
  return decision.verdict === "allow" ? model : task.refuse({ ...asked, ...decision });
}
