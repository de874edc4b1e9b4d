import process from "node:process";
import { load } from "../../kernel.ts";
import { checkString, errors } from "../shared/checks.ts";

type Warning = Error & { code?: string; detail?: string };

/** From the flags of `node`. */
export const settings: { disabled: string[]; file?: string } = { disabled: [] };

export function emitWarning(given: unknown, second?: unknown, third?: unknown): void {
  const isOptions = typeof second === "object" && second !== null && !Array.isArray(second);
  const options = isOptions ? second : typeof second === "function" ? {} : { type: second, code: third };
  const { type, code, detail } = options as Record<string, unknown>;
  if (type !== undefined) checkString(type, "type");
  if (code !== undefined && typeof code !== "function") checkString(code, "code");
  if (typeof given !== "string" && !(given instanceof Error)) {
    throw errors().wrongType("warning", "of type string or an instance of Error", given);
  }
  const warning: Warning = typeof given === "string" ? new Error(given) : given;
  if (typeof given === "string") {
    warning.name = (type as string | undefined) || "Warning";
    if (typeof code === "string") warning.code = code;
    if (typeof detail === "string") warning.detail = detail;
  }
  const isDeprecation = warning.name === "DeprecationWarning";
  if (isDeprecation && process.noDeprecation) return;
  process.nextTick(() => {
    if (isDeprecation && process.throwDeprecation) throw warning;
    process.emit("warning", warning);
  });
}

export function printWarning(warning: Warning): void {
  if (!(warning instanceof Error)) return;
  const { name, code, detail } = warning;
  if (settings.disabled.includes(name) || (code && settings.disabled.includes(code))) return;
  if (name === "DeprecationWarning" && process.noDeprecation) return;
  const summary = typeof warning.toString === "function" ? `${warning}` : Error.prototype.toString.call(warning);
  const text = `(node:${process.pid}) ${code ? `[${code}] ` : ""}${summary}${detail ? `\n${detail}` : ""}`;
  const file = settings.file ?? process.env.NODE_REDIRECT_WARNINGS;
  if (file) load<typeof import("node:fs")>("node/fs").appendFileSync(file, `${text}\n`);
  else load<Console>("node/console").error(text);
}
