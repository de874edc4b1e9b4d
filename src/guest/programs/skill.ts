import type { SkillJob, SkillReply } from "../../protocol/skill-calls.ts";
import { FactSet, type Memory } from "../../util/facts.ts";
import { importSource } from "../loader/es-modules.ts";

type AgentFunction = (memory: Memory) => unknown;

/** Calls the functions of a `.pia` agent. The host judges what comes back. */
export default async function skill({ path, source, facts, does, asks }: SkillJob): Promise<SkillReply> {
  const functions = functionsIn(await importSource(path, source));
  if (does === undefined && asks === undefined) return { functions: [...functions.keys()] };

  const call = (name: string, memory: Memory): unknown => {
    const exported = functions.get(name);
    if (!exported) throw new ReferenceError(`${path} no longer exports the function '${name}'.`);
    return exported(memory);
  };
  const reply: SkillReply = {};
  const memory = new FactSet(facts);
  if (does !== undefined) {
    await call(does, memory);
    reply.facts = memory.facts();
  }
  memory.seal("Only a skill's `does` function can change the memory, and only until it returns.");
  if (asks !== undefined) reply.answer = asText(await call(asks, memory));
  return reply;
}

/** Named exports, and what CommonJS puts on `module.exports`. */
function functionsIn({ default: main, ...named }: Record<string, unknown>): Map<string, AgentFunction> {
  const entries = Object.entries({ ...(main as object), ...named });
  return new Map(entries.filter((entry): entry is [string, AgentFunction] => typeof entry[1] === "function"));
}

/** An empty list is a no, so that `return memory.recall(...)` means what it seems to. */
function asText(value: unknown): string {
  if (!value || (Array.isArray(value) && value.length === 0)) return "";
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}
