import type { Failure } from "../protocol/errors.ts";
import { MB } from "../protocol/limits.ts";

const MAX_PROMPT_MB = 16;

/** A prompt with `value` at each `placeholder`. Both are untrusted and their sizes multiply, so it is measured first. */
export function fillIn(template: string, placeholder: string, value: string): string | Failure {
  const parts = template.split(placeholder);
  if (template.length + (parts.length - 1) * value.length <= MAX_PROMPT_MB * MB) return parts.join(value);
  return { code: "QUOTA_EXCEEDED", message: `With ${placeholder} filled in, the prompt is over ${MAX_PROMPT_MB} MB.` };
}
